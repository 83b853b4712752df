// The upright axis that a network's charts share: times from zero, with a rule at each tick.
#pragma once

#include "widgets/chart/scale.h"

#include <QRectF>

class QPainter;
class QWidget;

namespace ridgeline::widgets {

struct TimeAxis {
  // Leaves room beside and under the plot, for the chart's own labels.
  TimeAxis(const QWidget& chart, double longest_s, double right_margin);

  [[nodiscard]] double y_of(double time_s) const {
    return plot.bottom() - plot.height() * time_s / scale.high;
  }
  void paint(QPainter& painter) const;

  Scale scale;
  QRectF plot;
};

} // namespace ridgeline::widgets
