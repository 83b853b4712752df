#include "core/device/measure/workers/statistics.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace ridgeline::measure {

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double quantile(std::vector<double> values, double share) {
  const auto place = values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
  std::ranges::nth_element(values, place);
  return *place;
}

double quantile_interval(std::vector<double> values, double share) {
  std::ranges::sort(values);
  const auto count = static_cast<double>(values.size());
  const double ranks = 1.96 * std::sqrt(count * share * (1 - share));
  const auto at = [&](double rank) {
    return values[static_cast<std::size_t>(std::clamp(rank, 0.0, count - 1))];
  };
  return (at(share * count + ranks + 0.5) - at(share * count - ranks)) / 2;
}

double median_interval(const std::vector<double>& values) {
  if (values.size() < 2) {
    return 0;
  }
  const double centre = median(values);
  std::vector<double> deviations;
  deviations.reserve(values.size());
  for (const double value : values) {
    deviations.push_back(std::abs(value - centre));
  }
  // The median deviation scaled to a normal's sigma, the median's efficiency against the mean, and Student's
  // t.
  constexpr std::array student{12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31};
  const auto count = static_cast<double>(values.size());
  const double t = values.size() - 2 < student.size() ? student[values.size() - 2] : 1.96 + 2.7 / (count - 1);
  return t * 1.253 * 1.483 * median(deviations) / std::sqrt(count);
}

std::vector<double> log_ratios(const std::vector<double>& a, const std::vector<double>& b) {
  std::vector<double> ratios(std::min(a.size(), b.size()));
  for (std::size_t i = 0; i < ratios.size(); ++i) {
    ratios[i] = std::log(a[i] / b[i]);
  }
  return ratios;
}

} // namespace ridgeline::measure
