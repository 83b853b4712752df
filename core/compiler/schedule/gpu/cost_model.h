// A guess at a tiling's time, from counts of instructions and bytes. It only has to rank tilings. There is
// one model for a GPU, and one for an OpenCL device that is a CPU.
#pragma once

#include "core/compiler/schedule/gpu/nest_space.h"

namespace ridgeline::schedule::gpu {

struct Cost {
  double math = 0;         // Instructions of one thread for one term of its tile.
  double loads = 0;        // Likewise, weighted by how well they coalesce.
  double cached_bytes = 0; // That all blocks read.
  double hiding = 1;       // The share of the time in which a compute unit has work ready.
  double time_s = 0;
};

[[nodiscard]] Cost cost_of(const NestSpace& space, const Tiling& tiling);

[[nodiscard]] inline double estimate_s(const NestSpace& space, const Tiling& tiling) {
  return cost_of(space, tiling).time_s;
}

} // namespace ridgeline::schedule::gpu
