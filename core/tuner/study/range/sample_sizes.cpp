#include "core/tuner/study/range/sample_sizes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace ridgeline::study {
namespace {

constexpr int max_grid_steps = 1024;
constexpr int max_scatter_draws = 256;
// The multiples of these irrational numbers fill the unit cube evenly: the golden ratio, √2, √3 and √7.
constexpr std::array scatter_strides{1.6180339887, 1.4142135624, 1.7320508076, 2.6457513111};

std::int64_t size_at(const tensor::Size& size, double share) {
  const auto low = static_cast<double>(size.low);
  return std::clamp<std::int64_t>(std::llround(low * std::pow(static_cast<double>(size.high) / low, share)),
                                  size.low, size.high);
}

void add_if_new(std::vector<SizeValues>& points, const SizeValues& point) {
  if (std::ranges::count(points, point) == 0) {
    points.push_back(point);
  }
}

// In rising order.
std::vector<SizeValues> grid_of(const std::vector<tensor::Size>& sizes, int steps) {
  std::vector<SizeValues> points(1);
  for (const tensor::Size& size : sizes) {
    for (SizeValues point : std::exchange(points, {})) {
      point.push_back(0);
      for (int step = 0; step <= steps; ++step) {
        if (const std::int64_t value = size_at(size, static_cast<double>(step) / steps);
            std::exchange(point.back(), value) != value) {
          points.push_back(point);
        }
      }
    }
  }
  return points;
}

} // namespace

std::vector<SizeValues> grid_sizes(const std::vector<tensor::Size>& sizes, std::size_t max_count) {
  std::vector<SizeValues> points = grid_of(sizes, 1);
  std::rotate(points.begin(), points.end() - 1, points.end());
  for (int steps = 2; steps <= max_grid_steps; steps *= 2) {
    const std::vector<SizeValues> finer = grid_of(sizes, steps);
    if (finer.size() > max_count) {
      break;
    }
    for (const SizeValues& point : finer) {
      add_if_new(points, point);
    }
  }
  points.resize(std::min(points.size(), max_count));
  return points;
}

std::vector<SizeValues> scattered_sizes(const std::vector<tensor::Size>& sizes, std::size_t count,
                                        const std::vector<SizeValues>& taken) {
  std::vector<SizeValues> points;
  for (int draw = 1; draw <= max_scatter_draws && points.size() < count; ++draw) {
    SizeValues point;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      point.push_back(size_at(sizes[i], std::fmod(draw * scatter_strides.at(i), 1.0)));
    }
    if (std::ranges::count(taken, point) == 0) {
      add_if_new(points, point);
    }
  }
  return points;
}

double octaves_between(const SizeValues& a, const SizeValues& b) {
  double octaves = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    octaves += std::abs(std::log2(static_cast<double>(a[i]) / static_cast<double>(b[i])));
  }
  return octaves;
}

} // namespace ridgeline::study
