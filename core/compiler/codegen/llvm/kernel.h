// Emits a whole kernel: the functions of its loop IR, and the table that the runtime reads.
#pragma once

#include "core/compiler/codegen/llvm/builder/ir.h"
#include "core/compiler/ir/ir.h"

namespace ridgeline::codegen {

llvm::Module& emit_kernel(Ir& ir, const ir::Module& module);

} // namespace ridgeline::codegen
