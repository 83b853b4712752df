// A network's time from end to end as it is tuned, with the untuned network and each single layout as lines.
#pragma once

#include "widgets/chart/painted_chart.h"
#include "widgets/network/breakdown.h"
#include "widgets/network/time_axis.h"

namespace ridgeline::widgets {

class Selection;

class LatencyChart : public PaintedChart {
public:
  // Both outlive it.
  LatencyChart(const Selection& selection, const Breakdown& breakdown);

  [[nodiscard]] QString title() const override;
  [[nodiscard]] QString tip_at(const QPointF& at) const override;
  [[nodiscard]] std::string csv() const override;

protected:
  [[nodiscard]] QString why_empty() const override;
  void paint(QPainter& painter) override;

private:
  [[nodiscard]] TimeAxis axis() const;
  [[nodiscard]] double span_s() const;
  [[nodiscard]] double x_of(const QRectF& plot, double wall_s) const;
  void paint_clock(QPainter& painter, const QRectF& plot) const;
  void paint_rivals(QPainter& painter, const TimeAxis& up) const;

  const Selection& selection_;
  const Breakdown& breakdown_;
};

} // namespace ridgeline::widgets
