// A study's trials as a trace, with a row for each phase of each worker. A trial records how long its phases
// took and when it ended, so they are laid end to end before that; a build may really have run earlier.
#pragma once

#include "core/profiler/trace/trace.h"
#include "core/space/trial/trial.h"

namespace ridgeline::study {

// The part of a trial that its timeline needs, which is cheap to copy.
struct TrialTimes {
  std::int64_t number = 0;
  Status status = Status::ok;
  std::string worker;
  Phases phases;
  double wall_s = 0;
};

// Each event's correlation is its trial's number.
[[nodiscard]] trace::Trace trace_of_phases(std::span<const TrialTimes> trials);

} // namespace ridgeline::study
