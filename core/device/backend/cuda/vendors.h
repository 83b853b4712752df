// cuBLAS and cuDNN, set up to do a task's whole job on its own buffers. They sum in f32 or f64 as Ridgeline's
// kernels do, and use no TF32.
#pragma once

#include "core/device/backend/cuda/driver.h"

namespace ridgeline::cuda {

// Those that are installed.
[[nodiscard]] std::vector<std::string> vendor_names();
[[nodiscard]] bool has_cudnn();

// Each gives none if the library is absent, or lacks the task. cuDNN gives its fastest few algorithms, since
// some are too inexact to pass the check.
[[nodiscard]] std::vector<std::unique_ptr<Vendor>> make_cublas(const Task& task, Stream& stream,
                                                               std::span<gpu::Memory* const> buffers);
[[nodiscard]] std::vector<std::unique_ptr<Vendor>> make_cudnn(const Task& task, Stream& stream,
                                                              std::span<gpu::Memory* const> buffers);

// The factors 1 and 0, in the type that the libraries want for a task's.
struct Scales {
  explicit Scales(const Task& task)
      : one(bytes_of(task.type == Type::f64 ? Type::f64 : Type::f32, 1)), zero(8, 0) {}

  std::string one;
  std::string zero;
};

// A library's call may queue this many kernels.
inline constexpr std::int64_t vendor_commands = 16;

} // namespace ridgeline::cuda
