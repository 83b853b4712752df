#include "core/tuner/study/range/cover.h"

#include "core/tuner/study/range/sample_sizes.h"

#include <algorithm>
#include <bit>
#include <climits>
#include <cmath>
#include <set>
#include <utility>

namespace ridgeline::study {
namespace {

constexpr double max_mean_slowdown = 1.02;
constexpr double max_slowdown = 1.07;
// A new piece begins only where another kernel gains this much, at its sizes together.
constexpr double min_switch_gain = 1.04;

using KernelSet = unsigned; // A bit for each.

std::size_t fastest_among(KernelSet kernels, const SizeTimes& row) {
  std::size_t fastest = std::countr_zero(kernels);
  for (std::size_t kernel = fastest + 1; kernel < row.times_s.size(); ++kernel) {
    fastest = (kernels >> kernel & 1) != 0 && row.time_s(kernel) < row.time_s(fastest) ? kernel : fastest;
  }
  return fastest;
}

KernelSet fewest_kernels(const std::vector<SizeTimes>& timed) {
  std::size_t count = 0;
  for (const SizeTimes& row : timed) {
    count = std::max(count, row.times_s.size());
  }
  std::tuple<int, double, KernelSet> best{INT_MAX, 0, 0};
  for (KernelSet kernels = 1; kernels < 1U << count; ++kernels) {
    double worst = 1;
    double mean_log = 0;
    for (const SizeTimes& row : timed) {
      const double slowdown = row.time_s(fastest_among(kernels, row)) / row.fastest_s();
      worst = std::max(worst, slowdown);
      mean_log += std::log(slowdown) / static_cast<double>(timed.size());
    }
    if (worst <= max_slowdown && mean_log <= std::log(max_mean_slowdown)) {
      best = std::min(best, {std::popcount(kernels), mean_log, kernels});
    }
  }
  return std::get<KernelSet>(best);
}

// The kernel for each row, by dynamic programming: the least product of slowdowns, where each change of
// kernel counts as one too.
std::vector<std::size_t> assign_kernels(const std::vector<SizeTimes>& timed, KernelSet kernels) {
  using Path = std::pair<double, std::vector<std::size_t>>; // The logarithm of that product, and the kernels.
  std::vector<Path> paths(1);
  for (const SizeTimes& row : timed) {
    const std::vector<Path> before = std::exchange(paths, {});
    for (std::size_t kernel = 0; kernel < row.times_s.size(); ++kernel) {
      if (const double slowdown = row.time_s(kernel) / row.fastest_s();
          (kernels >> kernel & 1) != 0 && slowdown <= max_slowdown) {
        const auto cost = [&](const Path& path) {
          return path.first +
                 std::log(slowdown *
                          (path.second.empty() || path.second.back() == kernel ? 1 : min_switch_gain));
        };
        const Path& best = *std::ranges::min_element(before, {}, cost);
        paths.emplace_back(cost(best), best.second).second.push_back(kernel);
      }
    }
  }
  return std::ranges::min(paths).second;
}

// Cuts each size's range at the geometric mean of every two neighbouring values that were timed. Gives each
// cell with the combination of those values that lies in it.
std::vector<std::pair<Piece, SizeValues>> cells_of(const std::vector<tensor::Size>& sizes,
                                                   const std::vector<SizeTimes>& timed) {
  std::vector<std::pair<Piece, SizeValues>> cells(1);
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    std::set<std::int64_t> values;
    for (const SizeTimes& row : timed) {
      values.insert(row.sizes[i]);
    }
    for (const auto& outer : std::exchange(cells, {})) {
      std::int64_t low = sizes[i].low;
      for (const std::int64_t value : values) {
        const auto next = values.upper_bound(value);
        const std::int64_t high =
            next == values.end()
                ? sizes[i].high
                : std::clamp(static_cast<std::int64_t>(std::sqrt(value * *next)), value, *next - 1);
        auto& [cell, centre] = cells.emplace_back(outer);
        cell.low.push_back(std::exchange(low, high + 1));
        cell.high.push_back(high);
        centre.push_back(value);
      }
    }
  }
  return cells;
}

// Joins the pieces that have one kernel and meet face to face along this size.
std::vector<Piece> joined_along(const std::vector<Piece>& pieces, std::size_t size) {
  std::vector<Piece> joined;
  for (const Piece& piece : pieces) {
    const auto before = std::ranges::find_if(joined, [&](Piece other) {
      const bool meets = other.high[size] + 1 == piece.low[size];
      other.low[size] = piece.low[size];
      other.high[size] = piece.high[size];
      return meets && other == piece;
    });
    if (before == joined.end()) {
      joined.push_back(piece);
    } else {
      before->high[size] = piece.high[size];
    }
  }
  return joined;
}

} // namespace

double SizeTimes::time_s(std::size_t kernel) const {
  return kernel < times_s.size() ? times_s[kernel] : HUGE_VAL;
}

double SizeTimes::fastest_s() const {
  return times_s.empty() ? HUGE_VAL : std::ranges::min(times_s);
}

std::vector<Piece> cover_range(const std::vector<tensor::Size>& sizes, std::vector<SizeTimes> timed) {
  std::erase_if(timed, [](const SizeTimes& row) { return std::isinf(row.fastest_s()); });
  if (timed.empty()) {
    return {};
  }
  std::ranges::sort(timed, {}, &SizeTimes::sizes);
  const std::vector<std::size_t> chosen = assign_kernels(timed, fewest_kernels(timed));
  std::vector<Piece> pieces;
  for (const auto& cell : cells_of(sizes, timed)) {
    const auto nearest = std::ranges::min_element(
        timed, {}, [&](const SizeTimes& row) { return octaves_between(row.sizes, cell.second); });
    pieces.emplace_back(cell.first).kernel = chosen[nearest - timed.begin()];
  }
  for (std::size_t size = sizes.size(); size-- > 0;) {
    pieces = joined_along(pieces, size);
  }
  return pieces;
}

} // namespace ridgeline::study
