// A result as a share of the best speed, from 0 to 1. That gives the fast trials most of an axis, however
// slow the slowest. Ticks are in the gauge's figures, and its times are costs.
#pragma once

#include "widgets/state/gauge.h"

#include <QString>

#include <span>
#include <vector>

namespace ridgeline::widgets {

struct Tick {
  double share = 0;
  QString text;
};

struct ResultScale {
  Gauge gauge;
  double fastest_s = 1;
  double slowest_s = 2;

  // Covers the times that are over 0.
  [[nodiscard]] static ResultScale fit(const Gauge& gauge, std::span<const double> times_s);

  [[nodiscard]] double share_of(double time_s) const { return fastest_s / time_s; }
  // Infinite at a speed of zero.
  [[nodiscard]] double time_at(double share) const { return fastest_s / share; }
  // For the shares from `minimum` to 1.
  [[nodiscard]] std::vector<Tick> ticks(int max_steps, double minimum = 0) const;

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
