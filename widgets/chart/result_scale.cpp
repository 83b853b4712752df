#include "widgets/chart/result_scale.h"

#include "core/base/units.h"
#include "widgets/chart/scale.h"
#include "widgets/theme/controls.h"

#include <algorithm>

namespace ridgeline::widgets {

QString tick_number(double value) {
  return value >= 1000 ? qs(format_number(value)) : QString::number(value);
}

QString tick_time(double time_s) {
  const QStringList parts = qs(format_time(time_s)).split(' ');
  return time_s == 0 ? "0" : tick_number(QString(parts[0]).remove(',').toDouble()) + ' ' + parts[1];
}

ResultScale ResultScale::fit(double flops, std::span<const double> times_s) {
  ResultScale scale{.flops = flops, .fastest_s = std::numeric_limits<double>::infinity(), .slowest_s = 0};
  for (const double time_s : times_s) {
    if (time_s > 0) {
      scale.fastest_s = std::min(scale.fastest_s, time_s);
      scale.slowest_s = std::max(scale.slowest_s, time_s);
    }
  }
  if (scale.slowest_s == 0) {
    return {.flops = flops};
  }
  scale.slowest_s = std::max(scale.slowest_s, 1.05 * scale.fastest_s);
  return scale;
}

double ResultScale::share_of(double time_s) const {
  return flops > 0 ? fastest_s / time_s : std::log(slowest_s / time_s) / std::log(slowest_s / fastest_s);
}

double ResultScale::time_at(double share) const {
  return flops > 0 ? fastest_s / share : slowest_s * std::pow(fastest_s / slowest_s, share);
}

std::vector<Tick> ResultScale::ticks(int most_steps) const {
  std::vector<Tick> ticks;
  if (flops > 0) {
    const double best = flops / fastest_s * 1e-9;
    for (const double speed : linear_scale(best, most_steps).ticks) {
      ticks.push_back({speed / best, tick_number(speed)});
    }
  } else {
    const bool wide = slowest_s > 4 * fastest_s;
    const double step_s = linear_scale(slowest_s - fastest_s, most_steps).ticks[1];
    const Scale scale = wide ? log_scale(fastest_s, slowest_s, most_steps + 1)
                             : linear_scale(slowest_s, std::numeric_limits<int>::max(), step_s);
    for (const double time_s : scale.ticks) {
      ticks.push_back({share_of(time_s), tick_time(time_s)});
    }
  }
  std::erase_if(ticks, [](const Tick& tick) { return tick.share < -1e-9 || tick.share > 1 + 1e-9; });
  return ticks;
}

QString ResultScale::name() const {
  return flops > 0 ? "GFLOPS" : "time";
}

QString ResultScale::figure(double time_s) const {
  return flops > 0 && std::isinf(time_s)
             ? "0"
             : qs(flops > 0 ? format_number(flops / time_s * 1e-9) : format_time(time_s));
}

QString ResultScale::describe(double time_s) const {
  return figure(time_s) + (flops > 0 ? " GFLOPS" : "");
}

} // namespace ridgeline::widgets
