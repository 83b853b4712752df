// Where `threads_k` threads each take a share of the terms, combines their sums before one of them stores.
//
//   out_Y[i] = acc        partials = reduce_threads(acc, 32)
//                         if thread_k < 1:
//                           acc = partials
//                           out_Y[i] = acc
#pragma once

#include "core/compiler/lower/gpu/stage.h"

namespace ridgeline::lower::gpu {

void reduce_threads(ir::Module& module, ir::Stage& stage, const Tiling& tiling);

// Which of the threads that share the tile's reduction this one is.
[[nodiscard]] ir::Index share_of_reduction(const ir::gpu::RegisterTile& tile, const Tiling& tiling);

} // namespace ridgeline::lower::gpu
