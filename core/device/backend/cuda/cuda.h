// NVIDIA's cards, numbered as their driver numbers them. Both throw gpu::Unavailable where there is no
// driver, no card or no NVRTC.
#pragma once

#include "core/device/backend/gpu/context.h"

namespace ridgeline::cuda {

[[nodiscard]] std::vector<gpu::Card> list_cards();
[[nodiscard]] std::unique_ptr<gpu::Context> open_context(int index);

} // namespace ridgeline::cuda
