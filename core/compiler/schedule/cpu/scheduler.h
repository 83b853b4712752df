// A program's space on a CPU, and the plan that each config in it stands for. No operator is special here.
#pragma once

#include "core/compiler/rewrite/algorithms.h"
#include "core/compiler/schedule/cpu/plan.h"
#include "core/space/space.h"

#include <memory>

namespace ridgeline::schedule {

// Raise it whenever a space's knobs, or the loops for a config, can change.
inline constexpr int generator_version = 6;

// Copies share one immutable state, which the space and the prior keep alive.
class Scheduler {
public:
  Scheduler(const tensor::Program& program, const Target& target);
  Scheduler(const std::vector<Algorithm>& algorithms, const Target& target);

  [[nodiscard]] Space space() const;
  [[nodiscard]] Prior prior() const;
  [[nodiscard]] CpuPlan plan(const Config& config) const;

private:
  struct State;
  std::shared_ptr<const State> state_;
};

} // namespace ridgeline::schedule
