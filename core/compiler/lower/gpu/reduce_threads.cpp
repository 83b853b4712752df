#include "core/compiler/lower/gpu/reduce_threads.h"

namespace ridgeline::lower::gpu {

ir::Index share_of_reduction(const ir::gpu::RegisterTile& tile, const Tiling& tiling) {
  const ir::Index& thread = tile.block->thread;
  return tile.lanes == ir::gpu::reduced ? thread % tiling.threads_k
                                        : thread / (tiling.threads_m * tiling.threads_n);
}

void reduce_threads(ir::Module& module, ir::Stage& stage, const Tiling& tiling) {
  if (tiling.threads_k == 1) {
    return;
  }
  const auto tile = register_tile(stage);
  ir::Index thread_k = share_of_reduction(*tile, tiling);
  ir::for_each<ir::Let>(
      stage.body, [&](const ir::Let& let) { thread_k = let.value == thread_k ? let.variable : thread_k; });
  const int partials = add_shared(module, stage, "partials", tile->block->nest.type,
                                  tiling.threads() * tile->rows * tile->columns);
  stage.body.back() = ir::gpu::ReduceThreads{tile, partials, thread_k, tiling.threads_k};
  stage.body.emplace_back(ir::If{less(thread_k, 1), {ir::gpu::StoreSums{tile, partials}}});
}

} // namespace ridgeline::lower::gpu
