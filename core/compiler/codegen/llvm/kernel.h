// Emits a whole kernel: a function for each step of its plan, and the table that the runtime reads.
#pragma once

#include "core/compiler/codegen/llvm/builder/ir.h"
#include "core/compiler/schedule/cpu/plan.h"

namespace ridgeline::codegen {

llvm::Module& emit_kernel(Ir& ir, const schedule::CpuPlan& plan);

} // namespace ridgeline::codegen
