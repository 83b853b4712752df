// NVRTC has no standard library, yet most kernels that were written for nvcc include a few of its headers.
// These stand in for the ones whose content a kernel can use.
#pragma once

#include <string>
#include <vector>

namespace ridgeline::cuda {

// Side by side, as nvrtcCreateProgram takes them.
struct Headers {
  std::vector<const char*> names;
  std::vector<const char*> texts;
};

// Without those that a -I folder among the flags has of its own.
[[nodiscard]] Headers standard_headers(const std::vector<std::string>& flags);

} // namespace ridgeline::cuda
