// Measures a CUDA or OpenCL device's rate of multiply-adds on registers alone.
#pragma once

#include "core/device/backend/gpu/context.h"

namespace ridgeline::measure {

class GpuPeak {
public:
  GpuPeak(gpu::Context& context, bool f64);
  [[nodiscard]] double sample_gflops();

private:
  std::unique_ptr<gpu::Memory> sink_;
  std::unique_ptr<Runnable> kernel_;
  double flops_ = 0;
};

} // namespace ridgeline::measure
