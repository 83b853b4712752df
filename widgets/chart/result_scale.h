// Where a time falls between the worst result and the best, as a share from 0 to 1. Speeds are linear from
// zero. Where the work is unknown there are only times, and those are logarithmic.
#pragma once

#include <QString>

#include <span>
#include <vector>

namespace ridgeline::widgets {

struct Tick {
  double share = 0;
  QString text;
};

struct ResultScale {
  double flops = 0; // 0 if unknown.
  double fastest_s = 1;
  double slowest_s = 2;

  // Covers the times that are over 0.
  [[nodiscard]] static ResultScale fit(double flops, std::span<const double> times_s);

  [[nodiscard]] double share_of(double time_s) const;
  // Infinite at a speed of zero.
  [[nodiscard]] double time_at(double share) const;
  [[nodiscard]] std::vector<Tick> ticks(int most_steps) const;

  // "GFLOPS" or "time"
  [[nodiscard]] QString name() const;
  // "231" or "9.29 ms"
  [[nodiscard]] QString figure(double time_s) const;
  // "231 GFLOPS" or "9.29 ms"
  [[nodiscard]] QString describe(double time_s) const;
};

// A round figure with no trailing zeros: "2,000", "0.5", and "2 ms".
[[nodiscard]] QString tick_number(double value);
[[nodiscard]] QString tick_time(double time_s);

} // namespace ridgeline::widgets
