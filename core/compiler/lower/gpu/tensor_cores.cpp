#include "core/compiler/lower/gpu/tensor_cores.h"

#include "core/compiler/ir/builder.h"

#include <algorithm>

namespace ridgeline::lower::gpu {

void use_tensor_cores(ir::Module& module, ir::Stage& stage, const Tiling& tiling) {
  using namespace schedule::gpu;
  if (tiling.method != tensor_cores) {
    return;
  }
  ir::Builder out;
  ir::gpu::RegisterTile placed{.block = register_tile(stage)->block,
                               .rows = tiling.tile_m * warp_rows,
                               .columns = tiling.tile_n * warp_columns};
  const ir::Index warp = placed.warp.emplace(out.let("warp", placed.block->thread / warp_threads));
  const std::int64_t warps_n = tiling.threads_n / warp_columns;
  placed.first_row = out.let("warp_m", warp / warps_n) * placed.rows;
  placed.first_column = out.let("warp_n", warp % warps_n) * placed.columns;
  const auto tile = std::make_shared<const ir::gpu::RegisterTile>(std::move(placed));
  out.add(ir::gpu::StartSums{tile});

  std::erase_if(stage.body, [&](const ir::Statement& statement) {
    const auto* let = statement.as<ir::Let>();
    return let != nullptr &&
           let->value.contains([&](const ir::Atom& atom) { return &atom == tile->block->thread.atom(); });
  });
  const ir::Block start = out.take();
  const auto old_start = std::ranges::find_if(stage.body, leaf_as<ir::gpu::StartSums>);
  stage.body.insert(stage.body.erase(old_start), start.begin(), start.end());

  auto& terms = std::get<ir::Loop>(*find_loop(step_loop(stage).body, term_knob));
  ir::gpu::AddTerm& term = *leaf_as<ir::gpu::AddTerm>(terms.body.front());
  terms.count = tiling.tile_k / fragment;
  terms.variable = ir::variable("k", {0, tiling.tile_k / fragment - 1});
  terms.stepping.unroll /= fragment;
  term.tile = tile;
  term.term = term.term - term.staged_term + terms.variable * fragment;
  term.staged_term = terms.variable * fragment;

  // Which thread holds which element of a fragment is not specified, so each passes through shared memory.
  stage.body.back() =
      ir::gpu::StoreSums{tile, add_shared(module, stage, "patches", Type::f32,
                                          tiling.threads() / warp_threads * fragment * fragment)};
}

} // namespace ridgeline::lower::gpu
