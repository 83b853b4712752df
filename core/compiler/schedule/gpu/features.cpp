#include "core/compiler/schedule/gpu/features.h"

#include "core/compiler/schedule/gpu/cost_model.h"

#include <cmath>

namespace ridgeline::schedule::gpu {
namespace {

template <typename Number>
float size(Number count) {
  return count > 0 ? static_cast<float>(std::log2(static_cast<double>(count))) : -1;
}

// The share of the tiles' span that lies inside the extent.
float filling(std::int64_t extent, std::int64_t span) {
  return static_cast<float>(extent) / static_cast<float>(span);
}

} // namespace

Description describe_loops(const NestSpace& space, const Tiling& tiling) {
  const Geometry geometry(space.traits(), tiling);
  const auto [batches, m, n, k] = space.traits().extents;
  Description description{{"threads", size(tiling.threads())},
                          {"sums", size(tiling.tile_m * tiling.tile_n)},
                          {"block_m", size(tiling.block(rows))},
                          {"block_n", size(tiling.block(columns))},
                          {"steps", size(geometry.steps)},
                          {"batches", size(batches)},
                          {"lanes_along_depth", geometry.lanes == reduced ? 1 : 0},
                          {"filled_m", filling(m, geometry.row_blocks * tiling.block(rows))},
                          {"filled_n", filling(n, geometry.column_blocks * tiling.block(columns))},
                          {"filled_k", filling(k, geometry.steps * geometry.step * tiling.split)}};
  for (const TilingKnob& tiling_knob : tiling_knobs()) {
    description.emplace_back(tiling_knob.name, size(tiling.*tiling_knob.member));
  }
  return description;
}

Description describe_bytes(const NestSpace& space, const Tiling& tiling) {
  const Geometry geometry(space.traits(), tiling);
  const Cost cost = cost_of(space, tiling);
  const std::int64_t units = space.gpu().compute_units;
  return {{"shared", size(geometry.shared_bytes)},
          {"registers", size(geometry.registers)},
          {"vector", size(tiling.vector * size_of(space.traits().storage))},
          {"blocks_per_unit", size(static_cast<double>(geometry.blocks) / static_cast<double>(units))},
          {"filled_units", filling(geometry.blocks, round_up(geometry.blocks, units))},
          {"loads_per_operation", size(cost.loads / cost.math)},
          {"cached_per_point", size(cost.cached_bytes / space.nest().points())},
          {"hiding", static_cast<float>(cost.hiding)}};
}

} // namespace ridgeline::schedule::gpu
