// A chart that is drawn with QPainter alone. The same code paints the screen and a saved picture, which also
// gets a title.
#pragma once

#include "widgets/chart/chart.h"

#include <QWidget>

namespace ridgeline::widgets {

class PaintedChart : public QWidget, public Chart {
public:
  explicit PaintedChart(const QString& name);

  [[nodiscard]] QSize picture_size() const override;
  void paint_picture(QPainter& painter) override;

  // What to say about the spot under the mouse. Plain text, and empty for nothing.
  [[nodiscard]] virtual QString tip_at(const QPointF& at) const = 0;

protected:
  [[nodiscard]] virtual QString title() const { return accessibleName(); }
  // Shown in place of the chart, unless it is empty.
  [[nodiscard]] virtual QString why_empty() const = 0;
  // The painter is antialiased, with the captions' font.
  virtual void paint(QPainter& painter) = 0;
  // Not called while the chart is empty.
  virtual void click(const QPointF&) {}

  void paintEvent(QPaintEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;

private:
  void paint_or_explain(QPainter& painter);
};

// One line of text, which loses its middle where the box is too narrow: knobs often differ only at the end.
void paint_text(QPainter& painter, const QRectF& box, Qt::Alignment side, const QString& text,
                const QColor& colour);
// Every how many labels to show, so that those of `size` pixels, one for each `step` pixels, do not touch.
[[nodiscard]] std::size_t label_stride(double size, double step);

} // namespace ridgeline::widgets
