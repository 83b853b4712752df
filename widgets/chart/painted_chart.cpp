#include "widgets/chart/painted_chart.h"

#include "widgets/theme/colours.h"
#include "widgets/theme/controls.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include <cmath>

namespace ridgeline::widgets {
namespace {

constexpr QMargins picture_margins(8, 36, 8, 8);

} // namespace

PaintedChart::PaintedChart(const QString& name) {
  setAccessibleName(name);
  setFont(font_for(Text::caption));
  setFocusPolicy(Qt::ClickFocus);
  setMouseTracking(true);
  setMinimumSize(120, 96);
  // Spares the panels behind it a repaint.
  setAttribute(Qt::WA_OpaquePaintEvent);
}

QSize PaintedChart::picture_size() const {
  const int title_width = QFontMetrics(font_for(Text::heading)).horizontalAdvance(title()) + 16;
  return size().expandedTo({std::min(title_width, 1200), 0}).grownBy(picture_margins);
}

void PaintedChart::paint_picture(QPainter& painter) {
  painter.fillRect(QRect({}, picture_size()), colours().panel);
  painter.setFont(font_for(Text::heading));
  paint_text(painter, QRectF(16, 8, picture_size().width() - 24, 24), Qt::AlignLeft, title(), colours().text);
  painter.translate(picture_margins.left(), picture_margins.top());
  paint_or_explain(painter);
}

void PaintedChart::paint_or_explain(QPainter& painter) {
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setFont(font());
  if (const QString why = why_empty(); !why.isEmpty()) {
    painter.setPen(colours().muted);
    painter.drawText(rect().adjusted(12, 0, -12, 0), Qt::AlignCenter | Qt::TextWordWrap, why);
  } else {
    paint(painter);
  }
}

void PaintedChart::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  painter.fillRect(rect(), colours().panel);
  paint_or_explain(painter);
}

void PaintedChart::mouseMoveEvent(QMouseEvent* event) {
  const QString tip = why_empty().isEmpty() ? tip_at(event->position()) : QString();
  QToolTip::showText(event->globalPosition().toPoint(),
                     tip.isEmpty() ? tip : "<p style='white-space:pre'>" + tip.toHtmlEscaped() + "</p>",
                     this);
}

void PaintedChart::mousePressEvent(QMouseEvent* event) {
  if (event->button() == Qt::LeftButton && why_empty().isEmpty()) {
    click(event->position());
  }
}

void paint_text(QPainter& painter, const QRectF& box, Qt::Alignment side, const QString& text,
                const QColor& colour) {
  painter.setPen(colour);
  painter.drawText(
      box, static_cast<int>(side | Qt::AlignVCenter) | Qt::TextSingleLine | Qt::TextDontClip,
      painter.fontMetrics().elidedText(text, Qt::ElideMiddle, static_cast<int>(box.width()) + 2));
}

std::size_t label_stride(double size, double step) {
  return static_cast<std::size_t>(std::max(1.0, std::ceil(size / std::max(step, 1e-3))));
}

} // namespace ridgeline::widgets
