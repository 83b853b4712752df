// From a plan to machine code. This is the only part of Ridgeline that uses LLVM, and only a builder links
// it.
#pragma once

#include "core/schedule/plan.h"
#include "core/trial/artefact.h"

namespace ridgeline::codegen {

// Both throw WorkError. Building also runs the system's `ld`.
[[nodiscard]] Artefact build(const schedule::Plan& plan);
// Compiles an Artefact::source again, to Intel-syntax text.
[[nodiscard]] std::string assemble(const std::string& source);

} // namespace ridgeline::codegen
