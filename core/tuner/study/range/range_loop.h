// The tuning loop for a range of sizes. Each step tunes one size, in a study of its own that has the range's
// as its parent. The rest of the budget goes to the survey, whose result is one trial of the range's study.
// That trial's time is for a call in the middle of the range, at the geometric mean of the measured speeds.
#pragma once

#include "core/tuner/study/study.h"

namespace ridgeline::study {

// Throws InputError if the plan has a range and an option that is for one size.
void check_range_plan(const StudyPlan& plan);

// Gives the new study of a ranged task the work and the knob that its own trials have.
void describe_range(store::Study& study, const Task& task);

struct RangeRun {
  store::Study study; // In the library, claimed, and with the budget for all its runs together.
  measure::DeviceInfo device;
  double began_s = 0;               // now_s() when the command began.
  std::vector<std::string> configs; // To try besides those that it finds.
  bool tunes = true;                // Otherwise it tries only those.
};

// The hooks get the study with the trials of its tuned sizes as its own, since those are what its budget
// counts.
store::Study run_range_loop(store::Library& library, RangeRun run, const Hooks& hooks);

} // namespace ridgeline::study
