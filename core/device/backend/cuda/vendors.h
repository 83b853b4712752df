// cuBLAS and cuDNN, set up to do a task's whole job on its own buffers. core/runtime/network/nvidia.h makes
// the calls.
#pragma once

#include "core/device/backend/cuda/driver.h"

namespace ridgeline::cuda {

// Those that are installed.
[[nodiscard]] std::vector<std::string> vendor_names();

// Gives none if the library is absent, or lacks the task. cuDNN gives its fastest few algorithms, since some
// are too inexact to pass the check.
[[nodiscard]] std::vector<std::unique_ptr<Vendor>> make_vendors(const Task& task, Stream& stream,
                                                                std::span<gpu::Memory* const> buffers);

} // namespace ridgeline::cuda
