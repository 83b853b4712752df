// The parts of `survey_devices`, for finding one device without waiting on the other drivers.
#pragma once

#include "core/device/measure/devices.h"

namespace ridgeline::measure {

// `kind` is "cuda" or "opencl".
[[nodiscard]] Survey survey_kind(const std::string& kind, bool afresh = false);
// Those that NVRTC knows: 90 for sm_90. Throws WorkError where it is not installed.
[[nodiscard]] std::vector<int> cuda_architectures();

} // namespace ridgeline::measure
