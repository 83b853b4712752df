// NVIDIA's GPUs, numbered as their driver numbers them. Both throw gpu::Unavailable where there is no
// driver, no GPU or no NVRTC.
#pragma once

#include "core/device/backend/gpu/context.h"

namespace ridgeline::cuda {

[[nodiscard]] std::vector<gpu::GpuInfo> list_gpus();
[[nodiscard]] std::unique_ptr<gpu::Context> open_context(int index);

} // namespace ridgeline::cuda
