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

ResultScale ResultScale::fit(const Gauge& gauge, std::span<const double> times_s) {
  ResultScale scale{.gauge = gauge, .fastest_s = std::numeric_limits<double>::infinity(), .slowest_s = 0};
  for (const double time_s : times_s) {
    if (time_s > 0) {
      scale.fastest_s = std::min(scale.fastest_s, time_s);
      scale.slowest_s = std::max(scale.slowest_s, time_s);
    }
  }
  if (scale.slowest_s == 0) {
    return {.gauge = gauge};
  }
  scale.slowest_s = std::max(scale.slowest_s, 1.05 * scale.fastest_s);
  return scale;
}

std::vector<Tick> ResultScale::ticks(int max_steps, double minimum) const {
  std::vector<Tick> ticks;
  if (gauge.work > 0) {
    const double best = gauge.figure(fastest_s);
    const double step = linear_scale(best * (1 - minimum), max_steps).ticks[1];
    for (double count = std::ceil(best * minimum / step); count * step <= best; ++count) {
      ticks.push_back({count * step / best, tick_number(count * step)});
    }
    return ticks;
  }
  // Round times are not evenly spaced, so each tick is the roundest one near an even place.
  const double step = (1 - minimum) / max_steps;
  for (int index = 0; index < max_steps; ++index) {
    const double wanted = minimum + (index + 0.5) * step;
    const double decade = std::pow(10, std::floor(std::log10(time_at(wanted))));
    for (const double unit : {1.0, 0.5, 0.1, 0.05, 0.01}) {
      const double time_s = std::round(time_at(wanted) / (unit * decade)) * unit * decade;
      if (std::abs(share_of(time_s) - wanted) <= step / 4) {
        ticks.push_back({share_of(time_s), gauge.timed ? tick_time(time_s) : tick_number(time_s)});
        break;
      }
    }
  }
  return ticks;
}

QString ResultScale::name() const {
  return qs(gauge.name);
}

QString ResultScale::figure(double time_s) const {
  if (std::isinf(time_s)) {
    return gauge.work > 0 ? "0" : "∞";
  }
  return qs(gauge.text(gauge.figure(time_s)));
}

QString ResultScale::describe(double time_s) const {
  return figure(time_s) + (gauge.is_time() ? "" : " " + name());
}

} // namespace ridgeline::widgets
