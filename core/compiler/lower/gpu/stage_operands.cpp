#include "core/compiler/lower/gpu/stage_operands.h"

namespace ridgeline::lower::gpu {

void stage_operands(ir::Module& module, ir::Stage& stage, const Tiling& tiling) {
  if (tiling.method == schedule::gpu::direct) {
    return;
  }
  const auto block = register_tile(stage)->block;
  const ir::gpu::Nest& nest = block->nest;
  std::vector<ir::gpu::SharedTile> tiles = schedule::gpu::Traits(nest, module.buffers).shareable;
  for (ir::gpu::SharedTile& tile : tiles) {
    const std::string source = module.buffers[nest.reads[tile.read].buffer].name;
    tile = sized(tile, tiling);
    tile.buffer =
        add_shared(module, stage, "tile" + std::to_string(tile.read) + source.substr(source.find('_')),
                   tile.type, tile.lines * tile.pitch);
  }

  ir::Loop& steps = step_loop(stage);
  auto& terms = std::get<ir::Loop>(steps.body.front());
  for_each_leaf<ir::gpu::AddTerm>(terms.body, [&](ir::gpu::AddTerm& term) {
    term.staged = tiles;
    term.staged_term = terms.variable;
  });
  while (terms.body.front().as<ir::If>() != nullptr && nest.is_sum_of_products() &&
         tiles.size() == nest.value_reads) {
    terms.body = ir::Block(terms.body.front().as<ir::If>()->then);
  }
  const ir::gpu::StageTiles copy{
      .block = block, .tiles = tiles, .step = steps.variable, .steps = steps.count.high()};
  steps.body.insert(steps.body.begin(), {copy, ir::gpu::Barrier{}});
  if (copy.steps > 1) {
    steps.body.emplace_back(ir::gpu::Barrier{});
  }
}

} // namespace ridgeline::lower::gpu
