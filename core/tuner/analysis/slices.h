// Trials grouped by the values of one or two knobs, or by their time.
#pragma once

#include "core/space/space.h"
#include "core/tuner/analysis/columns.h"

#include <span>

namespace ridgeline::analysis {

// The trials that share some knob values.
struct Group {
  std::int64_t trials = 0; // All of them. The rest is about those that the mask keeps.
  std::int64_t ok = 0;
  std::int64_t failed = 0;
  // The position of the fastest, or of a failed one if none is ok.
  std::optional<std::size_t> best;
  double best_s = 0;
  double lower_quartile_s = 0;
  double median_s = 0;
  double upper_quartile_s = 0;
};

// A group for each combination of the knobs' values. The last knob turns fastest.
[[nodiscard]] std::vector<Group> group_by(const Columns& columns, const Mask& mask,
                                          std::span<const std::size_t> knobs);

// For each combination of two knobs' values, in the same order, whether it is sure that no valid config has
// it. None is sure where finding out would take more than `max_steps` steps through the space.
[[nodiscard]] std::vector<bool> invalid_pairs(const Space& space, std::size_t first, std::size_t second,
                                              std::int64_t max_steps = 300'000);

struct Bin {
  std::int64_t trials = 0;
  std::int64_t kept = 0; // By the mask.
};

// Counts the ok trials between each two neighbours of `edges_s`, which ascend. Times beyond the ends count in
// the end bins.
[[nodiscard]] std::vector<Bin> histogram(const Columns& columns, const Mask& mask,
                                         std::span<const double> edges_s);

} // namespace ridgeline::analysis
