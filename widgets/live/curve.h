// A study's trials as the Live chart plots them, and where they fall on screen. It holds flat columns and
// grows with the study, since the chart walks all of it for every repaint and every move of the mouse.
#pragma once

#include "core/library/store/records.h"
#include "widgets/chart/scale.h"
#include "widgets/state/overlay.h"

#include <QRectF>

#include <deque>

namespace ridgeline::widgets {

enum class Along { trial, wall_time };

struct Curve {
  Along along = Along::trial;
  // One entry for each trial. A value is the figure of the study's gauge, or 0 for a failure.
  std::vector<QPointF> points;
  std::vector<Status> statuses;

  std::vector<std::size_t> records; // The trials that were the best so far when they ended.
  std::array<std::int64_t, all_statuses.size()> counts{};
  double minimum = 0; // Of the values of ok trials.
  double maximum = 0;

  // Adds the trials that it does not have yet.
  void extend(const store::Study& study, const std::deque<Trial>& trials);
  // The corners of the best-so-far line, which runs on to `end`.
  [[nodiscard]] std::vector<QPointF> steps(double end) const;
};

// What the chart plots for a kernel that takes `time_s`.
[[nodiscard]] double plotted_value(const store::Study& study, double time_s);

// Whether `other` is another study, with results in the unit that `shown` is plotted in.
[[nodiscard]] bool can_overlay(const store::Study& shown, const store::Study& other);
// The corners of its best-so-far line, as far as its last trial.
[[nodiscard]] std::vector<QPointF> overlay_steps(const store::Study& shown, const Overlay& overlay,
                                                 Along along);

// Failures have no value, so they sit in a lane this far above the foot of the plot.
inline constexpr double failure_lane = 8;

[[nodiscard]] double y_on_screen(double value, const Scale& y, const QRectF& plot);
// Appends the places of the points that `places` lacks.
void place_points(const Curve& curve, const Scale& x, const Scale& y, const QRectF& plot,
                  std::vector<QPointF>& places);

} // namespace ridgeline::widgets
