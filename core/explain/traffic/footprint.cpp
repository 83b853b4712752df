#include "core/explain/traffic/footprint.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ridgeline::analysis {
namespace {

constexpr double line_bytes = 64;
constexpr std::int64_t page_bytes = 4096;

} // namespace

Footprint footprint(const std::vector<std::int64_t>& strides, const std::vector<double>& extents,
                    int element_bytes) {
  std::vector<std::pair<std::int64_t, double>> moves;
  for (std::size_t axis = 0; axis < std::min(strides.size(), extents.size()); ++axis) {
    if (strides[axis] != 0 && extents[axis] > 1) {
      moves.emplace_back(std::abs(strides[axis]) * element_bytes, extents[axis]);
    }
  }
  std::ranges::sort(moves);
  double run = element_bytes; // Bytes that are all touched, or share their lines with some that are.
  double runs = 1;
  double span = run;                // From the first byte to the last.
  double pitch = 1;                 // Of the last axis that started new runs.
  double repeats = 1;               // The runs along that axis.
  std::int64_t period = page_bytes; // Divides the distance between any two runs.
  for (const auto& [bytes, extent] : moves) {
    const auto stride = static_cast<double>(bytes);
    if (runs == 1 && stride <= std::max(run, line_bytes)) {
      run += stride * (extent - 1);
    } else {
      // A window's axis goes over the same runs as the output's does.
      const bool overlaps = runs > 1 && stride < span;
      const double wider =
          overlaps ? std::min(repeats * extent, repeats + stride / pitch * (extent - 1)) : extent;
      runs *= overlaps ? wider / repeats : extent;
      pitch = overlaps ? pitch : stride;
      repeats = wider;
      period = std::gcd(period, bytes);
    }
    span += stride * (extent - 1);
  }
  run = std::ceil(run / line_bytes) * line_bytes;
  return {run * runs, runs * std::max(run, runs > 1 ? static_cast<double>(period) : 0)};
}

// No cache evicts exactly the oldest line, so the fall is a slope and not a cliff.
double kept_share(double bytes, double capacity) {
  return std::clamp((1.25 - bytes / capacity) / 0.5, 0.0, 1.0);
}

} // namespace ridgeline::analysis
