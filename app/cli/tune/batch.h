// `tune` on several tasks: those of lists in its words, or of a table in a file.
#pragma once

#include "app/cli/arguments.h"
#include "core/tuner/study/study.h"

namespace ridgeline::cli {

struct BatchTask {
  std::string name; // The user's own, if any.
  study::StudyPlan plan;
};

// Empty if the arguments name one task. Otherwise all are read and checked, so that a mistake in the last
// does not wait for the others to be tuned.
[[nodiscard]] std::vector<BatchTask> read_batch(const Arguments& arguments,
                                                study::StudyPlan (*read_plan)(const Arguments&));

// Tunes each in turn, past any that fails, and prints one table. Gives the exit status.
[[nodiscard]] int run_batch(const Arguments& arguments, const std::vector<BatchTask>& tasks);

} // namespace ridgeline::cli
