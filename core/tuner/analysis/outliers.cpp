#include "core/tuner/analysis/outliers.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ridgeline::analysis {
namespace {

// Three standard deviations of normal noise, in median absolute deviations.
constexpr double outlier_deviations = 4.5;
// Times within about 10% of each other are never outliers.
constexpr double min_outlier_distance = 0.1;

// Of two in the middle it is the lower, since outliers are slow.
double median_of(std::vector<double> values) {
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

} // namespace

Clipped clip_outliers(std::span<const double> values, std::span<const std::uint8_t> levels,
                      std::size_t level_count) {
  std::vector<std::vector<double>> groups(level_count);
  for (std::size_t i = 0; i < values.size(); ++i) {
    groups[levels[i]].push_back(values[i]);
  }
  std::vector<double> medians(level_count);
  std::ranges::transform(groups, medians.begin(), median_of);
  // A level's median is one of its values, whose distance of 0 says nothing of the noise.
  std::vector<double> distances;
  for (std::size_t level = 0; level < level_count; ++level) {
    std::vector<double>& group = groups[level];
    const auto median = std::ranges::find(group, medians[level]);
    for (auto value = group.begin(); value != group.end(); ++value) {
      if (value != median) {
        distances.push_back(std::abs(*value - *median));
      }
    }
  }
  Clipped clipped{.values = {values.begin(), values.end()}};
  if (distances.empty()) {
    return clipped;
  }
  const double limit = std::max(outlier_deviations * median_of(distances), min_outlier_distance);
  const auto outliers = std::ranges::count_if(distances, [&](double distance) { return distance > limit; });
  const double outlier_rate = static_cast<double>(outliers + 1) / static_cast<double>(distances.size() + 2);

  const double usual = median_of(clipped.values);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double median = medians[levels[i]];
    clipped.values[i] = std::min(values[i], median + limit);
    const bool stands_out = std::abs(median - usual) > limit && std::abs(values[i] - usual) > limit;
    clipped.evidence -= stands_out ? std::log(outlier_rate) : 0;
  }
  const double mean =
      std::reduce(clipped.values.begin(), clipped.values.end()) / static_cast<double>(values.size());
  for (double& value : clipped.values) {
    value -= mean;
  }
  return clipped;
}

} // namespace ridgeline::analysis
