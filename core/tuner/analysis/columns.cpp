#include "core/tuner/analysis/columns.h"

#include <algorithm>
#include <cmath>

namespace ridgeline::analysis {

void Columns::add(const Trial& trial) {
  for (std::size_t knob = 0; knob < knobs.size(); ++knob) {
    positions[knob].push_back(trial.config.at(knob));
  }
  const bool timed = trial.status == Status::ok && trial.cost() > 0 && std::isfinite(trial.cost());
  time_s.push_back(timed ? trial.cost() : 0);
  statuses.push_back(trial.status);
  relative_errors.push_back(timed ? static_cast<float>(trial.relative_error().value_or(-1)) : -1);
}

std::optional<double> time_of_fastest(const Columns& columns, const Mask& mask, double share) {
  std::vector<double> times_s;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (mask[index] != 0 && columns.time_s[index] > 0) {
      times_s.push_back(columns.time_s[index]);
    }
  }
  if (times_s.empty()) {
    return std::nullopt;
  }
  const auto kept = std::clamp<std::int64_t>(std::llround(share * static_cast<double>(times_s.size())), 1,
                                             std::ssize(times_s));
  std::ranges::nth_element(times_s, times_s.begin() + kept - 1);
  return times_s[kept - 1];
}

} // namespace ridgeline::analysis
