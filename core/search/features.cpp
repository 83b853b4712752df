#include "core/search/features.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ridgeline::search {
namespace {

// Empty unless all values are numbers.
std::vector<double> numbers_of(const Knob& knob) {
  std::vector<double> numbers;
  for (const Value& value : knob.values) {
    if (const auto* whole = std::get_if<std::int64_t>(&value)) {
      numbers.push_back(static_cast<double>(*whole));
    } else if (const auto* real = std::get_if<double>(&value)) {
      numbers.push_back(*real);
    } else {
      return {};
    }
  }
  return numbers;
}

// From 0 for the least to 1 for the greatest.
std::vector<float> log_scale(const std::vector<double>& numbers) {
  const auto [low, high] = std::ranges::minmax(numbers);
  const double shift = low > 0 ? 0 : 1 - low;
  const double range = std::log((high + shift) / (low + shift));
  std::vector<float> scale(numbers.size());
  std::ranges::transform(numbers, scale.begin(), [&, least = low](double number) {
    return range > 0 ? static_cast<float>(std::log((number + shift) / (least + shift)) / range) : 0.0F;
  });
  return scale;
}

float is_power_of_two(double number) {
  int exponent = 0;
  return number == 0 || std::frexp(number, &exponent) == 0.5 ? 1 : 0;
}

} // namespace

Features::Features(const Space& space, const Prior& prior) : prior_(prior) {
  for (std::size_t knob = 0; knob < space.knobs().size(); ++knob) {
    std::vector<float> column(space.knobs()[knob].values.size());
    if (column.size() < 2) {
      continue;
    }
    std::iota(column.begin(), column.end(), 0.0F);
    columns_.push_back({knob, column});
    const std::vector<double> numbers = numbers_of(space.knobs()[knob]);
    if (numbers.size() > 2) {
      columns_.push_back({knob, log_scale(numbers)});
      std::ranges::transform(numbers, column.begin(), is_power_of_two);
      if (std::ranges::min(column) != std::ranges::max(column)) {
        columns_.push_back({knob, column});
      }
    }
  }
}

Point Features::of(const Config& config) const {
  Point point;
  point.coordinates.reserve(size());
  for (const Column& column : columns_) {
    point.coordinates.push_back(column.by_position[config[column.knob]]);
  }
  if (prior_.estimate_s) {
    const double estimate_s = prior_.estimate_s(config);
    constexpr double longest_s = 1e30;
    point.guess = -std::log(estimate_s > 0 && estimate_s < longest_s ? estimate_s : longest_s);
    point.coordinates.push_back(static_cast<float>(2 * point.guess));
  }
  return point;
}

} // namespace ridgeline::search
