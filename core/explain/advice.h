// What to do about a limit. A config is proposed only if the study has not tried it, and a trial is named
// only if it is clearly faster, so following the advice never leads back to where it began.
#pragma once

#include "core/explain/limit.h"
#include "core/tuner/analysis/columns.h"

namespace ridgeline::analysis {

struct FasterTrial {
  std::int64_t number = 0;
  double speedup = 0; // Over the trial that is explained, by the study's objective.
};

struct Advice {
  std::string clause; // "trial 12, with mr=4, is 1.31× as fast; try mr=6"; empty for none.
  std::optional<FasterTrial> faster;
  std::string knob; // These two are set where one change is proposed.
  std::optional<Config> config;
};

// `trials` are all the study's, in order. For a generated kernel the proposal is the change, among the knobs
// that bear on the limit, that the generator's model likes best. Otherwise it comes from the other trials.
[[nodiscard]] Advice advise(const StaticAnalysis& static_analysis, const Evidence& evidence,
                            const Finding& finding, const Columns& trials);

} // namespace ridgeline::analysis
