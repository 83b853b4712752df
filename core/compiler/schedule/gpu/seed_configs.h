// Tilings worth trying before anything is measured: the known recipes, and where the cost model leads from
// them.
#pragma once

#include "core/compiler/schedule/gpu/nest_space.h"

namespace ridgeline::schedule::gpu {

// Valid and distinct, the most promising first. Throws InputError if no tiling fits the device.
[[nodiscard]] std::vector<Tiling> starting_tilings(const NestSpace& space);

// A good tiling that needs only one kernel.
[[nodiscard]] Tiling plain_tiling(const NestSpace& space);

} // namespace ridgeline::schedule::gpu
