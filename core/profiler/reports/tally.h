// The columns that most reports share: how many, how long in all, and how that is spread.
#pragma once

#include "core/profiler/reports/report.h"

namespace ridgeline::trace {

struct Spread {
  // `values` must not be empty. The median of an even count is the mean of the middle two, and the deviation
  // divides by n - 1.
  explicit Spread(std::vector<std::int64_t>& values);

  std::int64_t total = 0; // It stops at the largest that fits.
  double mean = 0;
  double median = 0;
  std::int64_t minimum = 0;
  std::int64_t maximum = 0;
  double deviation = 0;
};

struct Tally {
  std::string name;
  std::vector<std::int64_t> durations_ns;
  std::vector<Cell> more; // For the report's own columns.
};

// The largest total comes first; ties go by count, and then by name.
[[nodiscard]] Report tabulate(std::string name, std::vector<Tally> tallies,
                              const std::vector<std::string>& more = {});

// The reports that have files of their own.
[[nodiscard]] Report projection_report(const Trace& trace, const Question& question);
[[nodiscard]] Report gpu_report(const Trace& trace, const Question& question);
[[nodiscard]] Report gaps_report(const Trace& trace, const Question& question);

} // namespace ridgeline::trace
