#include "core/compiler/lower/gpu/double_buffer.h"

#include "core/compiler/ir/builder.h"

namespace ridgeline::lower::gpu {

void double_buffer(ir::Module& module, ir::Stage& stage, const Tiling& tiling) {
  if (tiling.buffers == 1) {
    return;
  }
  ir::Loop& steps = step_loop(stage);
  ir::Builder out;
  const ir::Index copy = out.let("buffer", steps.variable % tiling.buffers);
  for (ir::gpu::SharedTile& tile : leaf_as<ir::gpu::StageTiles>(steps.body.front())->tiles) {
    tile.copy = copy;
    module.buffers[tile.buffer].elements *= tiling.buffers;
  }
  for_each_leaf<ir::gpu::AddTerm>(steps.body, [&](ir::gpu::AddTerm& term) {
    for (ir::gpu::SharedTile& tile : term.staged) {
      tile.copy = copy;
    }
  });
  // A split reduction may have a single step, which ends in no barrier.
  if (leaf_as<ir::gpu::Barrier>(steps.body.back()) != nullptr) {
    steps.body.pop_back();
  }
  const ir::Block named = out.take();
  steps.body.insert(steps.body.begin(), named.begin(), named.end());
}

} // namespace ridgeline::lower::gpu
