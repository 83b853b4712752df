// The gate for CI: does a stored best still give the right answer, as fast, when it is built today? It is
// timed in turn with the build that the library kept, so a machine that is slow today slows both.
#pragma once

#include "core/library/store/library.h"

#include <stop_token>

namespace ridgeline::results {

struct CheckOptions {
  double tolerance = 0.05; // The share by which it may be slower.
  double race_s = 1;
};

enum class Verdict : std::uint8_t { ok, slower, failed, skipped };

[[nodiscard]] const char* to_string(Verdict verdict);

struct Checked {
  store::Study study;
  Verdict verdict = Verdict::skipped;
  std::string message;
  std::string change;          // What is known to have changed since it was tuned.
  std::vector<double> ratios;  // Today's time over the stored build's, in each race.
  std::optional<double> ratio; // Their median.
  double wall_s = 0;

  [[nodiscard]] bool is_alarm() const { return verdict == Verdict::slower || verdict == Verdict::failed; }
};

// Each measured best but for sweeps; of a kernel's file, that of the version last tuned.
[[nodiscard]] std::vector<store::StudyId> studies_to_check(store::Library& library);

// Stores nothing. Empty if it was stopped.
[[nodiscard]] std::optional<Checked> check(store::Library& library, store::StudyId id,
                                           const CheckOptions& options, const std::stop_token& stop);

// Races until their ratios decide, and gives the median. Empty as soon as one has no ratio.
[[nodiscard]] std::optional<double> settle_ratio(const std::function<std::optional<double>(int race)>& race,
                                                 double tolerance, std::vector<double>& ratios);

} // namespace ridgeline::results
