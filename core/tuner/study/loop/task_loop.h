// The tuning loop for one task: propose, measure and store until the budget is spent, then race the leaders.
// Its input has all been checked, so whatever goes wrong here ends the study as failed.
#pragma once

#include "core/tuner/study/loop/proposer.h"
#include "core/tuner/study/objective.h"
#include "core/tuner/study/study.h"

namespace ridgeline::study {

struct Run {
  store::Study study;         // In the library, claimed, and with the budget for all its runs together.
  double began_s = 0;         // now_s() when the command began.
  std::optional<Config> only; // Measure this one instead of asking the strategy.
  Objective objective;
};

// Trials that the study already has are replayed to the strategy first.
store::Study run_loop(store::Library& library, Run run, measure::Device& device, Proposer& proposer,
                      const Hooks& hooks);

[[nodiscard]] bool has_measured(store::Library& library, store::StudyId id, const Config& config);

} // namespace ridgeline::study
