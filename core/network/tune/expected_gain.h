// What more tuning of a task may bring. The next round goes to the task that promises most for each second.
#pragma once

#include <algorithm>
#include <optional>

namespace ridgeline::network {

struct ExpectedGain {
  double spent_s = 0;
  double idle_share = 0;            // Of its trials, those since the last new best.
  std::optional<double> peak_share; // Its speed over the device's peak, where that bounds it.
  bool is_closed = false;           // It is tuned, has nothing left to try, or has failed.

  // The share of its time that it may yet lose. Searches gain about as much each time their length doubles.
  [[nodiscard]] double headroom() const {
    constexpr double untuned = 0.35;
    constexpr double halving_s = 4;
    constexpr double min_headroom = 0.03;
    const double hope = untuned * halving_s / (halving_s + spent_s) * (1.25 - 0.75 * idle_share);
    return is_closed ? 0 : std::min(hope, std::max(min_headroom, 1 - peak_share.value_or(0)));
  }

  // In seconds of a call for each second of tuning, where `time_s` is that of all the layers with the task.
  [[nodiscard]] double gain(double time_s) const {
    constexpr double start_s = 1; // What a round costs before its first trial.
    return time_s * headroom() / (start_s + spent_s);
  }
};

} // namespace ridgeline::network
