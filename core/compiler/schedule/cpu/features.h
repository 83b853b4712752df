// Numbers that describe a tiled nest to a learnt model. Each column means the same for every task, which is
// what lets a model carry over from one shape or operator to another. Sizes are base-2 logarithms.
#pragma once

#include "core/compiler/schedule/cpu/nest_space.h"
#include "core/compiler/schedule/description.h"

namespace ridgeline::schedule {

// The extent of each loop, and the strides of the operands within a tile.
[[nodiscard]] Description describe_loops(const NestSpace& space, const Tiling& tiling);
// The bytes that one pass of each loop level touches.
[[nodiscard]] Description describe_bytes(const NestSpace& space, const Tiling& tiling);

} // namespace ridgeline::schedule
