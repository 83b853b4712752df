// Prints the statements of a kernel's body.
#pragma once

#include "core/compiler/codegen/c/frame.h"

namespace ridgeline::codegen::gpu {

void write_block(Writer& out, const ir::Module& module, const ir::Block& block);

} // namespace ridgeline::codegen::gpu
