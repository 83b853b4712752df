// What a strategy searches: a task's space on a target, and what is known of it before any trial.
#pragma once

#include "core/space/space.h"
#include "core/space/trial/target.h"
#include "core/task/task.h"

namespace ridgeline::measure {

// Changes whenever the same config could give different code, or a space different knobs.
[[nodiscard]] std::string generator_version(const Task& task, const Target& target);

struct Problem {
  Space space;
  Prior prior; // Has at least one start, unless the space is recorded.
};

// Takes tens of milliseconds.
[[nodiscard]] Problem make_problem(const Task& task, const Target& target);

} // namespace ridgeline::measure
