// Which knobs matter. The log of the time is fitted as a sum of effects, one for each knob and for each pair
// that the trials give evidence for. An effect's share is its variance with every tried value weighted alike,
// so a knob that a search soon settled on counts as much as it would in a random sample.
#pragma once

#include "core/analysis/columns.h"

namespace ridgeline::analysis {

// Shares are of the variance of the log of the time.
struct KnobShare {
  std::size_t knob = 0;
  double alone = 0;
  double together = 0; // The shares of all its pairs.

  [[nodiscard]] double total() const { return alone + together; }
};

// What two knobs do beyond the sum of what each does alone.
struct PairShare {
  std::size_t first = 0; // The earlier knob.
  std::size_t second = 0;
  double share = 0;
};

struct Importance {
  // Those with two or more values among the trials, the largest total first. Empty with too few trials.
  std::vector<KnobShare> knobs;
  std::vector<PairShare> pairs; // The largest first.
  double unexplained = 1;       // Noise, and what three or more knobs do together.
  std::int64_t trials = 0;      // The ok ones; failures have no time, and are left out.
};

inline constexpr std::int64_t least_trials_for_importance = 10;

[[nodiscard]] Importance knob_importance(const Columns& columns, const Mask& mask);

} // namespace ridgeline::analysis
