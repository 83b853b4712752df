// OpenCL devices, numbered across all platforms with GPUs first. All of these throw gpu::Unavailable where
// there is none.
#pragma once

#include "core/device/backend/gpu/context.h"

namespace ridgeline::opencl {

[[nodiscard]] std::vector<gpu::GpuInfo> list_gpus();
[[nodiscard]] std::unique_ptr<gpu::Context> open_context(int index);

// As Context::compile. PoCL makes machine code only at a kernel's first launch, and keeps it in a cache on
// disk. So that this happens in the parallel builders, there it also launches a few blocks on zeroed buffers
// of `buffer_bytes`. The kernel may crash the process; if it seems to hang, this ends the process.
[[nodiscard]] gpu::Binary compile_and_rehearse(gpu::Context& context, const Unit& unit,
                                               std::int64_t buffer_bytes);

} // namespace ridgeline::opencl
