// The limits of each NVIDIA architecture, for building with no GPU, and the occupancy that follows from
// them.
#pragma once

#include "core/device/backend/gpu/binary.h"

namespace ridgeline::cuda {

// What one multiprocessor holds at once.
struct Multiprocessor {
  std::int64_t threads = 0;
  std::int64_t blocks = 0;
  std::int64_t shared_bytes = 0;
  std::int64_t reserved_bytes = 0; // Of shared memory, for each block.
};

// An architecture that is not listed is taken to be like the nearest before it.
[[nodiscard]] Multiprocessor multiprocessor_of(int architecture);
// For a large GPU of that architecture.
[[nodiscard]] Target target_of(int architecture);

// The largest block whose registers fit in a multiprocessor.
[[nodiscard]] std::int64_t max_threads_with(std::int64_t registers);
[[nodiscard]] std::int64_t resident_blocks(int architecture, const Launch& launch,
                                           const gpu::Resources& used);
// The share of a multiprocessor's warps that are resident.
[[nodiscard]] double occupancy(int architecture, const Launch& launch, const gpu::Resources& used);

} // namespace ridgeline::cuda
