#include "core/compiler/lower/gpu/prefetch_tiles.h"

namespace ridgeline::lower::gpu {

void prefetch_tiles(ir::Module& /*module*/, ir::Stage& stage, const Tiling& /*tiling*/) {
  using Part = ir::gpu::StageTiles::Part;
  ir::Loop& steps = step_loop(stage);
  auto* copy = leaf_as<ir::gpu::StageTiles>(steps.body.front());
  if (copy == nullptr || copy->steps == 1) {
    return;
  }
  const auto fetch = [whole = *copy](Part part, const ir::Index& step) {
    return ir::gpu::StageTiles{whole.block, whole.tiles, part, step, whole.steps};
  };
  copy->part = Part::put;
  const ir::Index ahead = ir::variable("ahead", {0, copy->steps - 1});
  const ir::If next{less(steps.variable + 1, steps.count),
                    {ir::Let{ahead, steps.variable + 1}, fetch(Part::fetch, ahead)}};
  steps.body.insert(steps.body.begin() + 1, next);
  stage.body.insert(find_loop(stage.body, step_knob), fetch(Part::first_fetch, 0));
}

} // namespace ridgeline::lower::gpu
