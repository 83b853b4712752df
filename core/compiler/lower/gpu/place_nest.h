// What the loops around a nest, and the sizes of a call, do to its accesses. A nest's tiles always cover its
// largest extents, so guards keep each access within a call's own.
#pragma once

#include "core/compiler/schedule/gpu/plan.h"

namespace ridgeline::lower::gpu {

// The nest of a fusion group for the rows from `origins` on, in one block's slices. Its shared axes are no
// longer ranged. `sizes` has the value of each of Program::sizes.
[[nodiscard]] ir::gpu::Nest placed_in_group(const schedule::gpu::GpuKernel& kernel,
                                            const std::vector<ir::Index>& origins, const ir::Index& block,
                                            const std::vector<ir::Index>& sizes);

[[nodiscard]] ir::gpu::Nest within_sizes(ir::gpu::Nest nest, const std::vector<ir::Index>& sizes);

} // namespace ridgeline::lower::gpu
