#include "core/compiler/lower/gpu/stage.h"

#include <algorithm>

namespace ridgeline::lower::gpu {

ir::Block::iterator find_loop(ir::Block& block, const std::string& knob) {
  return std::ranges::find_if(block, [&](const ir::Statement& statement) {
    const auto* loop = statement.as<ir::Loop>();
    return loop != nullptr && loop->knob == knob;
  });
}

ir::Loop& step_loop(ir::Stage& stage) {
  return std::get<ir::Loop>(*find_loop(stage.body, step_knob));
}

std::shared_ptr<const ir::gpu::RegisterTile> register_tile(ir::Stage& stage) {
  std::shared_ptr<const ir::gpu::RegisterTile> tile;
  for_each_leaf<ir::gpu::StartSums>(stage.body, [&](const ir::gpu::StartSums& start) { tile = start.tile; });
  return tile;
}

int add_shared(ir::Module& module, const ir::Stage& stage, const std::string& name, Type type,
               std::int64_t elements) {
  return module.add_buffer(
      {.name = stage.is_fused ? "stage" + std::to_string(stage.number) + "_" + name : name,
       .memory = ir::Memory::shared,
       .type = type,
       .elements = elements});
}

} // namespace ridgeline::lower::gpu
