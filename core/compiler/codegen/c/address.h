// Finds an operand's element from the flat index of each of a nest's groups.
#pragma once

#include "core/compiler/codegen/c/memory.h"
#include "core/compiler/schedule/gpu/nest.h"

namespace ridgeline::codegen::gpu {

using Point = std::array<Sum, 4>; // For each group.

// The lanes run from `point` along the group `lanes`. Rows and columns may lie past the edge, and so may the
// reduction axis if `checks_k`. The nest and the operand must outlive the result.
[[nodiscard]] Locator locator(const schedule::gpu::Nest& nest, const schedule::gpu::Access& operand,
                              Point point, schedule::gpu::Group lanes, bool checks_k = false);

} // namespace ridgeline::codegen::gpu
