// Opens a GPU by its name, for the workers.
#pragma once

#include "core/device/backend/cuda/cuda.h"
#include "core/device/backend/opencl/opencl.h"

namespace ridgeline::measure {

// `name` is such as "cuda:0".
[[nodiscard]] inline std::unique_ptr<gpu::Context> open_gpu(const std::string& name) {
  const int index = std::stoi(name.substr(name.find(':') + 1));
  return name.starts_with("cuda") ? cuda::open_context(index) : opencl::open_context(index);
}

} // namespace ridgeline::measure
