// From a plan to machine code. This is the only part of Ridgeline that uses LLVM, and only a builder links
// it.
#pragma once

#include "core/compiler/schedule/cpu/plan.h"
#include "core/space/trial/artefact.h"

namespace ridgeline::codegen {

// Both throw WorkError. Building also runs the system's `ld`. It may use one of `extensions`, such as
// "avx512_vnni", and the artefact then names that as its instruction set.
[[nodiscard]] Artefact build(const schedule::CpuPlan& plan, const std::vector<std::string>& extensions = {});
// Compiles an Artefact::source again, to text: in Intel's syntax, for x86-64.
[[nodiscard]] std::string assemble(const std::string& source);

} // namespace ridgeline::codegen
