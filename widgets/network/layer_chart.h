// Where a network's time goes: a column for each layer in the order in which they run, in front of its
// untuned time.
#pragma once

#include "widgets/chart/painted_chart.h"
#include "widgets/network/breakdown.h"
#include "widgets/network/time_axis.h"

#include <functional>

namespace ridgeline::widgets {

class LayerChart : public PaintedChart {
public:
  // `breakdown` outlives it. A layer is a position among the layer report's rows.
  LayerChart(const Breakdown& breakdown, std::function<void(int layer)> clicked);

  // -1 for none.
  void mark(int layer);
  [[nodiscard]] QString tip_at(const QPointF& at) const override;
  [[nodiscard]] std::string csv() const override { return breakdown_.csv(); }

protected:
  [[nodiscard]] QString why_empty() const override;
  void paint(QPainter& painter) override;
  void click(const QPointF& at) override;

private:
  [[nodiscard]] TimeAxis axis() const;
  [[nodiscard]] int layer_at(const QPointF& at) const;
  void paint_key(QPainter& painter, const QRectF& plot) const;

  const Breakdown& breakdown_;
  std::function<void(int)> clicked_;
  int marked_ = -1;
};

} // namespace ridgeline::widgets
