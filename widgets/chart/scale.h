// An axis as plain numbers: its range and its round ticks. A logarithmic scale places values by their
// logarithm, so whatever draws it needs only linear arithmetic.
#pragma once

#include <cmath>
#include <vector>

namespace ridgeline::widgets {

struct Scale {
  double low = 0;
  double high = 1;
  bool logarithmic = false;
  std::vector<double> ticks;

  [[nodiscard]] double place(double value) const { return logarithmic ? std::log10(value) : value; }
  bool operator==(const Scale&) const = default;
};

// From zero to the first tick at or over `high`, in about `max_steps` steps or fewer, none under
// `min_step`.
[[nodiscard]] Scale linear_scale(double high, int max_steps, double min_step = 0);
// Covers `low` to `high`, both positive, and ends on ticks.
[[nodiscard]] Scale log_scale(double low, double high, int max_steps);

// Moves labels apart, as little as it can, until they are `gap` apart and none is before `first`.
[[nodiscard]] std::vector<double> spread_labels(std::vector<double> places, double gap, double first);

} // namespace ridgeline::widgets
