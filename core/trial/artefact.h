// What a build gives. The library keeps each study's winning artefact, so an export ships the code that was
// measured, whatever has become of the generator since.
#pragma once

#include <string>

namespace ridgeline {

struct Artefact {
  // The Target::isa that the code needs.
  std::string isa;
  // A position-independent ELF object whose only global symbol is `ridgeline_kernel`, the launch plan that
  // core/runtime/runtime.h describes. It may call libm.
  std::string object;
  // The LLVM IR that it was compiled from.
  std::string source;
  // `object` linked as a shared library, for a runner. It is not stored.
  std::string image;
};

} // namespace ridgeline
