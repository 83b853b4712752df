// Numbers that describe a tiled nest to a learnt model. Each column means the same for every task. Sizes are
// base-2 logarithms.
#pragma once

#include "core/compiler/schedule/description.h"
#include "core/compiler/schedule/gpu/nest_space.h"

namespace ridgeline::schedule::gpu {

// The knobs, and the extent of each loop.
[[nodiscard]] Description describe_loops(const NestSpace& space, const Tiling& tiling);
// What the kernel takes of the device, and the traffic that it makes.
[[nodiscard]] Description describe_bytes(const NestSpace& space, const Tiling& tiling);

} // namespace ridgeline::schedule::gpu
