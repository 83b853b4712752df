#include "widgets/network/time_axis.h"

#include "widgets/chart/painted_chart.h"
#include "widgets/chart/result_scale.h"
#include "widgets/theme/colours.h"

#include <QPainter>

namespace ridgeline::widgets {

TimeAxis::TimeAxis(const QWidget& chart, double longest_s, double right_margin)
    : scale(linear_scale(std::max(longest_s, 1e-9), std::clamp(chart.height() / 32, 3, 6))) {
  int widest = 0;
  for (const double tick : scale.ticks) {
    widest = std::max(widest, chart.fontMetrics().horizontalAdvance(tick_time(tick)));
  }
  plot = QRectF(chart.rect()).adjusted(widest + 16, 12, -right_margin, -22);
}

void TimeAxis::paint(QPainter& painter) const {
  for (const double tick : scale.ticks) {
    const double y = std::round(y_of(tick));
    painter.fillRect(QRectF(plot.left(), y, plot.width(), 1), colours().line);
    paint_text(painter, {8, y - 8, plot.left() - 14, 16}, Qt::AlignRight, tick > 0 ? tick_time(tick) : "0",
               colours().muted);
  }
}

} // namespace ridgeline::widgets
