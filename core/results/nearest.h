// A config for a task that was never tuned, taken from the most alike task that was.
#pragma once

#include "core/tuner/study/study.h"

namespace ridgeline::results {

struct Offer {
  store::Study from;
  std::vector<Knob> knobs; // The new task's.
  Config config;           // Valid for it, and untested.
};

// Looks among the results for the same operator or expression, on the plan's model of device. Empty if there
// is none. Throws InputError if the plan cannot run here.
[[nodiscard]] std::optional<Offer> nearest_config(store::Library& library, const study::StudyPlan& plan);

} // namespace ridgeline::results
