// Builds a plan's configs and runs none. There is no time to learn from or to keep, so it uses no strategy
// and no library: the model's starts come first, and then random configs.
#pragma once

#include "core/tuner/study/study.h"

namespace ridgeline::study {

struct Builds {
  std::string device;
  std::vector<Knob> knobs;
  std::vector<Trial> trials; // In the order in which they were chosen.
};

// It ends at the plan's budget, or when the space is used up. Throws InputError.
[[nodiscard]] Builds build_only(const StudyPlan& plan, const std::stop_token& stop);

} // namespace ridgeline::study
