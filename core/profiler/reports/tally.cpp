#include "core/profiler/reports/tally.h"

#include <algorithm>
#include <cmath>

namespace ridgeline::trace {

Spread::Spread(std::vector<std::int64_t>& values) {
  long double sum = 0;
  for (const std::int64_t value : values) {
    sum += value;
  }
  const auto count = static_cast<long double>(values.size());
  long double squares = 0;
  for (const std::int64_t value : values) {
    squares += (value - sum / count) * (value - sum / count);
  }
  total = static_cast<std::int64_t>(std::clamp<long double>(sum, INT64_MIN, INT64_MAX));
  mean = static_cast<double>(sum / count);
  deviation = count > 1 ? static_cast<double>(std::sqrt(squares / (count - 1))) : 0;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  const std::int64_t below = values.size() % 2 == 0 ? *std::max_element(values.begin(), middle) : *middle;
  median = (static_cast<double>(below) + static_cast<double>(*middle)) / 2;
  minimum = std::ranges::min(values);
  maximum = std::ranges::max(values);
}

Report tabulate(std::string name, std::vector<Tally> tallies, const std::vector<std::string>& more) {
  Report report{
      std::move(name),
      {"name", "count", "total_ns", "avg_ns", "median_ns", "min_ns", "max_ns", "stddev_ns", "percent"}};
  report.columns.insert(report.columns.end(), more.begin(), more.end());
  std::vector<std::pair<Spread, Tally*>> rows;
  double all_ns = 0;
  for (Tally& tally : tallies) {
    all_ns += static_cast<double>(rows.emplace_back(Spread(tally.durations_ns), &tally).first.total);
  }
  std::ranges::stable_sort(rows, [](const auto& a, const auto& b) {
    return std::forward_as_tuple(b.first.total, b.second->durations_ns.size(), a.second->name) <
           std::forward_as_tuple(a.first.total, a.second->durations_ns.size(), b.second->name);
  });
  for (const auto& [spread, tally] : rows) {
    std::vector<Cell>& row = report.rows.emplace_back(
        std::vector<Cell>{std::move(tally->name), std::ssize(tally->durations_ns), spread.total, spread.mean,
                          spread.median, spread.minimum, spread.maximum, spread.deviation,
                          all_ns > 0 ? 100 * static_cast<double>(spread.total) / all_ns : 0});
    row.insert(row.end(), tally->more.begin(), tally->more.end());
  }
  return report;
}

} // namespace ridgeline::trace
