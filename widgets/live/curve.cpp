#include "widgets/live/curve.h"

#include "widgets/state/study_facts.h"

#include <algorithm>

namespace ridgeline::widgets {

double plotted_value(const store::Study& study, double time_s) {
  return Gauge::of(study).figure(time_s);
}

void Curve::extend(const store::Study& study, const std::deque<Trial>& trials) {
  const Gauge gauge = Gauge::of(study);
  for (std::size_t index = points.size(); index < trials.size(); ++index) {
    const Trial& trial = trials[index];
    const double value = trial.status == Status::ok ? gauge.figure(trial.cost()) : 0;
    points.emplace_back(along == Along::trial ? static_cast<double>(trial.number) : trial.wall_s, value);
    statuses.push_back(trial.status);
    ++counts.at(static_cast<std::size_t>(trial.status));
    if (value > 0) {
      minimum = records.empty() ? value : std::min(minimum, value);
      maximum = std::max(maximum, value);
      if (records.empty() || trial.cost() < trials[records.back()].cost()) {
        records.push_back(index);
      }
    }
  }
}

std::vector<QPointF> Curve::steps(double end) const {
  std::vector<QPointF> corners;
  for (const std::size_t index : records) {
    if (!corners.empty()) {
      corners.emplace_back(points[index].x(), corners.back().y());
    }
    corners.push_back(points[index]);
  }
  if (!corners.empty()) {
    corners.emplace_back(end, corners.back().y());
  }
  return corners;
}

bool can_overlay(const store::Study& shown, const store::Study& other) {
  const Gauge gauge = Gauge::of(shown);
  return other.id != shown.id && !other.has_parts() && other.objective == shown.objective &&
         (gauge.is_time() || Gauge::of(other).name == gauge.name);
}

std::vector<QPointF> overlay_steps(const store::Study& shown, const Overlay& overlay, Along along) {
  const auto x_of = [along](const Overlay::Record& record) {
    return along == Along::trial ? static_cast<double>(record.number) : record.wall_s;
  };
  std::vector<QPointF> corners;
  for (const Overlay::Record& record : overlay.records) {
    if (!corners.empty()) {
      corners.emplace_back(x_of(record), corners.back().y());
    }
    corners.emplace_back(x_of(record),
                         plotted_value(Gauge::of(shown).is_time() ? shown : overlay.study, record.time_s));
  }
  if (!corners.empty()) {
    corners.emplace_back(x_of(overlay.last), corners.back().y());
  }
  return corners;
}

double y_on_screen(double value, const Scale& y, const QRectF& plot) {
  return plot.bottom() -
         plot.height() * (y.place(value) - y.place(y.low)) / (y.place(y.high) - y.place(y.low));
}

void place_points(const Curve& curve, const Scale& x, const Scale& y, const QRectF& plot,
                  std::vector<QPointF>& places) {
  const double across = plot.width() / (x.high - x.low);
  const double foot = y.place(y.low);
  const double up = plot.height() / (y.place(y.high) - foot);
  for (std::size_t index = places.size(); index < curve.points.size(); ++index) {
    const QPointF& point = curve.points[index];
    places.emplace_back(plot.left() + (point.x() - x.low) * across,
                        plot.bottom() - (point.y() > 0 ? (y.place(point.y()) - foot) * up : failure_lane));
  }
}

} // namespace ridgeline::widgets
