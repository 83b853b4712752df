// The lines of the parallel coordinates. Between two axes, trials with the same two values run along the same
// segment, so the chart draws each segment once, for the fastest trial on it. Drawing then costs the same for
// 100,000 trials as for a thousand.
#pragma once

#include "core/tuner/analysis/columns.h"
#include "widgets/chart/result_scale.h"

#include <QRectF>

namespace ridgeline::widgets {

struct Segment {
  std::size_t axis = 0; // The one on its left.
  double from = 0;      // Heights, from 0 at the foot of an axis to 1 at its top.
  double to = 0;
  std::optional<std::size_t> trial; // The fastest on it that the filter passes.
  double share = -1;                // That trial's on the result scale, or -1 if it has none.
};

// The knobs that have an axis: those with more than one value. The result's axis follows them.
[[nodiscard]] std::vector<std::size_t> varied_knobs(const std::vector<Knob>& knobs);
[[nodiscard]] double height_of(const Knob& knob, std::uint32_t position);

// In the order to draw them: the filtered out, the failed, and then from slow to fast.
[[nodiscard]] std::vector<Segment> bundle(const analysis::Columns& columns, const analysis::Mask& mask,
                                          const ResultScale& scale);

// Where the axes stand on screen.
struct AxesLayout {
  QRectF plot;
  std::size_t axes = 2;

  [[nodiscard]] double gap() const { return plot.width() / static_cast<double>(axes - 1); }
  [[nodiscard]] QPointF point(std::size_t axis, double height) const;
  // Not limited to the axis.
  [[nodiscard]] double height_at(double y) const { return (plot.bottom() - y) / plot.height(); }
  [[nodiscard]] std::optional<std::size_t> axis_near(const QPointF& at) const;
  // That of the nearest segment which has one, within a few pixels.
  [[nodiscard]] std::optional<std::size_t> trial_near(const std::vector<Segment>& segments,
                                                      const QPointF& at) const;
};

} // namespace ridgeline::widgets
