// Finds an operand's element from the flat index of each of a nest's groups.
#pragma once

#include "core/compiler/codegen/c/frame.h"

namespace ridgeline::codegen::gpu {

// The lanes run from `point` along the group `lanes`. Rows and columns may lie past the edge, and so may the
// reduction axis if `checks_k`. The frame and the operand must outlive the result.
[[nodiscard]] Locator locator(const Frame& frame, const Access& operand, Point point, Group lanes,
                              bool checks_k = false);

} // namespace ridgeline::codegen::gpu
