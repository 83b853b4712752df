// A program's space on a CUDA or OpenCL device, and the plan that each config in it stands for. No operator
// is special here.
#pragma once

#include "core/compiler/schedule/gpu/plan.h"
#include "core/space/space.h"

#include <memory>

namespace ridgeline::schedule::gpu {

// Copies share one immutable state, which the space and the prior keep alive.
class Scheduler {
public:
  // Throws InputError for what the device cannot do.
  Scheduler(const tensor::Program& program, const Target& target);

  [[nodiscard]] Space space() const;
  [[nodiscard]] Prior prior() const;
  [[nodiscard]] GpuPlan plan(const Config& config) const;

private:
  struct State;
  std::shared_ptr<const State> state_;
};

} // namespace ridgeline::schedule::gpu
