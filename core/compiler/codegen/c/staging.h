// The leaf in which a block's threads copy operands into shared memory.
#pragma once

#include "core/compiler/codegen/c/frame.h"

namespace ridgeline::codegen::gpu {

void write_staging(Writer& out, const ir::Module& module, const ir::gpu::StageTiles& copy);

} // namespace ridgeline::codegen::gpu
