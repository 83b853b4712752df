// The text of one transfer between a register and an array, with the conversion that a 16-bit type needs. In
// OpenCL it needs no extension.
#pragma once

#include "core/compiler/codegen/c/memory.h"

namespace ridgeline::codegen::gpu {

// Adjacent elements of an array, as many as the register has.
struct Run {
  const Array& array;
  std::string offset;
  bool is_aligned = true; // To its own size. CUDA needs that.
};

[[nodiscard]] std::string type_text(Writer& out, const Register& of);
// These two are expressions.
[[nodiscard]] std::string zero_text(Writer& out, const Register& into);
[[nodiscard]] std::string read_text(Writer& out, const Run& run, const Register& into);
// An f32 that has been rounded to a 16-bit type.
[[nodiscard]] std::string rounded_text(Writer& out, const std::string& value, Type to, std::int64_t width);
// A statement.
[[nodiscard]] std::string write_text(Writer& out, const Run& run, const Register& from);

} // namespace ridgeline::codegen::gpu
