// What a build gives. The library keeps each study's winning artefact, so an export ships the code that was
// measured, whatever has become of the generator since.
#pragma once

#include "core/space/trial/unit.h"

namespace ridgeline {

struct Artefact {
  // The Target::isa that the code needs.
  std::string isa;
  // A position-independent ELF object whose only global symbol is `ridgeline_kernel`, the launch plan that
  // core/runtime/runtime.h describes. It may call libm. Empty where there is a `unit`.
  std::string object;
  // The LLVM IR that it was compiled from.
  std::string source;
  // What a runner loads. It is stored only beside a `unit`, since an object can be linked again.
  std::string image;
  // In place of `object` and `source`, for a GPU kernel or a user's kernel.
  std::optional<Unit> unit;
};

} // namespace ridgeline
