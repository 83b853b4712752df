#include "core/tuner/search/models/features.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ridgeline::search {
namespace {

// A number acts mostly through its size, and less through being that very number.
constexpr double identity_leaning = -1.3;
constexpr double size_leaning = 1.1;

// Empty unless all values are numbers.
std::vector<double> numbers_of(const Knob& knob) {
  std::vector<double> numbers;
  for (const Value& value : knob.values) {
    const std::optional<double> number = number_of(value);
    if (!number) {
      return {};
    }
    numbers.push_back(*number);
  }
  return numbers;
}

// From 0 for the least to 1 for the greatest.
std::vector<float> log_scale(const std::vector<double>& numbers) {
  const auto [low, high] = std::ranges::minmax(numbers);
  const double shift = low > 0 ? 0 : 1 - low;
  const double range = std::log((high + shift) / (low + shift));
  std::vector<float> scale(numbers.size());
  std::ranges::transform(numbers, scale.begin(), [&, minimum = low](double number) {
    return range > 0 ? static_cast<float>(std::log((number + shift) / (minimum + shift)) / range) : 0.0F;
  });
  return scale;
}

float power_of_two_feature(double number) {
  int exponent = 0;
  return number == 0 || std::frexp(number, &exponent) == 0.5 ? 1 : 0;
}

// Warps, vectors and cache lines come in powers of two. Small counts, such as a tile of 3, care less.
float oddness_of(double number) {
  return power_of_two_feature(number) > 0 || number != std::round(number) ? 0 : number > 8 ? 1 : 0.4F;
}

} // namespace

double mean_distance(const Point& a, const Point& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.coordinates.size(); ++i) {
    sum += std::min(1.0F, std::abs(a.coordinates[i] - b.coordinates[i]));
  }
  return sum / static_cast<double>(std::max<std::size_t>(a.coordinates.size(), 1));
}

Features::Features(const Space& space, const Prior& prior) : prior_(prior) {
  for (std::size_t knob = 0; knob < space.knobs().size(); ++knob) {
    std::vector<float> column(space.knobs()[knob].values.size());
    if (column.size() < 2) {
      continue;
    }
    std::iota(column.begin(), column.end(), 0.0F);
    const std::vector<double> numbers = numbers_of(space.knobs()[knob]);
    columns_.push_back({knob, column});
    leanings_.push_back(numbers.size() > 2 ? identity_leaning : 0);
    if (numbers.size() <= 2) {
      continue;
    }
    columns_.push_back({knob, log_scale(numbers)});
    leanings_.push_back(size_leaning);
    std::ranges::transform(numbers, column.begin(), power_of_two_feature);
    if (std::ranges::min(column) != std::ranges::max(column)) {
      columns_.push_back({knob, column});
      leanings_.push_back(0);
      if (!knows_device(prior)) {
        std::ranges::transform(numbers, column.begin(), oddness_of);
        oddness_.push_back({knob, column});
      }
    }
  }
  if (prior.estimate_s) {
    leanings_.push_back(0);
  }
}

Point Features::of(const Config& config) const {
  Point point;
  point.coordinates.reserve(leanings_.size());
  for (const Column& column : columns_) {
    point.coordinates.push_back(column.by_position[config[column.knob]]);
  }
  for (const Column& column : oddness_) {
    point.oddness += column.by_position[config[column.knob]];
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
