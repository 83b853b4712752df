// Finds the parts of a stage that the passes change. A pass gets one stage at a time, with its tiling, and
// leaves it alone unless a knob asks for that pass.
#pragma once

#include "core/compiler/ir/walk.h"
#include "core/compiler/schedule/gpu/tiling.h"

namespace ridgeline::lower::gpu {

using schedule::gpu::Tiling;

// The knobs of the loop over the reduction's steps, and of the one over a step's terms.
inline constexpr const char* step_knob = "tile_k";
inline constexpr const char* term_knob = "unroll";

template <typename Kind>
[[nodiscard]] Kind* leaf_as(ir::Statement& statement) {
  return std::get_if<Kind>(statement.as<ir::gpu::Leaf>());
}

template <typename Kind, typename Visit>
void for_each_leaf(ir::Block& block, const Visit& visit) {
  ir::for_each_statement(block, [&](ir::Statement& statement) {
    if (Kind* leaf = leaf_as<Kind>(statement)) {
      visit(*leaf);
    }
  });
}

// Among the block's own statements, or its end.
[[nodiscard]] ir::Block::iterator find_loop(ir::Block& block, const std::string& knob);
[[nodiscard]] ir::Loop& step_loop(ir::Stage& stage);
[[nodiscard]] std::shared_ptr<const ir::gpu::RegisterTile> register_tile(ir::Stage& stage);

// Adds a buffer in shared memory that only this stage uses.
int add_shared(ir::Module& module, const ir::Stage& stage, const std::string& name, Type type,
               std::int64_t elements);

} // namespace ridgeline::lower::gpu
