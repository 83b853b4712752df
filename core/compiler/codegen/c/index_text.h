// An index as C text. Arithmetic is in `int` wherever the ranges allow that, and elsewhere in `wide`, which
// has 64 bits.
#pragma once

#include "core/compiler/ir/index.h"

namespace ridgeline::codegen::gpu {

using ir::Index;

// Too large for an int, so that its text has the type `wide`.
[[nodiscard]] bool is_wide(const Index& index);
// "int" or "wide", for values within this range.
[[nodiscard]] const char* integer_type(tensor::Range range);

// Gives a variable that holds an atom, which has this text.
using Namer = std::function<std::string(const ir::Atom& atom, const std::string& text)>;
[[nodiscard]] std::string index_text(const Index& index, const Namer& name = {});

// An element of a buffer of `elements` whole numbers, as a place along a dimension of `size`; see
// tensor::Lookup. Its text calls `place_function`, and stays within the buffer wherever `offset` is.
[[nodiscard]] Index looked_up(const std::string& name, int buffer, std::int64_t elements, const Index& offset,
                              std::int64_t size);
// To format with a function's qualifier, and the name of i64.
inline constexpr const char* place_function =
    R"(// A negative index counts from the end. One that is out of range gives the size.
{0} inline int place({1} index, int size) {{
  index += index < 0 ? size : 0;
  return index >= 0 && index < size ? (int)index : size;
}})";

[[nodiscard]] bool depends_on(const Index& index, const Index& variable);

} // namespace ridgeline::codegen::gpu
