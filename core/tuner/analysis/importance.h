// Which knobs matter. The log of the time is fitted as a sum of effects, one for each knob and for each pair
// that the trials give evidence for. An effect's share is its variance with every tried value weighted alike,
// so a knob that a search soon settled on counts as much as it would in a random sample. Where the trials
// cannot show whether a knob matters, it is marked so, and no one should show its share.
#pragma once

#include "core/tuner/analysis/columns.h"

namespace ridgeline::analysis {

// Shares are of the variance of the log of the time.
struct KnobShare {
  std::size_t knob = 0;
  double alone = 0;
  double together = 0; // The shares of all its pairs.
  // It has little or no share, but the trials are too few to rule out a large one.
  bool needs_trials = false;
  // It has none, but changed only along with this knob, which has the credit for both.
  std::optional<std::size_t> tied_to;

  [[nodiscard]] double total() const { return alone + together; }
  [[nodiscard]] bool is_known() const { return !needs_trials && !tied_to; }
};

// What two knobs do beyond the sum of what each does alone.
struct PairShare {
  std::size_t first = 0; // The earlier knob.
  std::size_t second = 0;
  double share = 0;
};

struct Importance {
  // Those with two or more values among the trials, the largest total first. One whose share is not known
  // comes before those that are known to do next to nothing. Empty with too few trials.
  std::vector<KnobShare> knobs;
  std::vector<PairShare> pairs; // The largest first.
  double unexplained = 1;       // Noise, and what three or more knobs do together.
  std::int64_t trials = 0;      // The ok ones; failures have no time, and are left out.
};

inline constexpr std::int64_t min_trials_for_importance = 10;

[[nodiscard]] Importance knob_importance(const Columns& columns, const Mask& mask);
// "12%" or "<1%"
[[nodiscard]] std::string format_share(double share);
// That, or "too few trials", or "tied to algorithm"
[[nodiscard]] std::string describe_share(const KnobShare& share, const std::vector<Knob>& knobs);

} // namespace ridgeline::analysis
