// Every trial of the Live chart, as one graphics item: a dot if it was ok, else a mark for its kind of
// failure. A Qt scatter series makes an item for each point, and crawls past a few thousand.
#pragma once

#include "core/space/trial/trial.h"

#include <QGraphicsItem>
#include <QImage>

namespace ridgeline::widgets {

class Selection;
struct Curve;

void paint_failure_mark(QPainter& painter, Status status, const QPointF& at, const QColor& colour);

class PointsItem : public QGraphicsItem {
public:
  // `places` has one entry for each of the curve's points. All three must outlive the item.
  PointsItem(const Selection& selection, const Curve& curve, const std::vector<QPointF>& places);

  // Draws every point afresh, inside `bounds`.
  void redraw(const QRect& bounds);
  // Draws those that have been added. The rest must not have moved.
  void draw_added();

  // The nearest that the filter passes, within a few pixels.
  [[nodiscard]] std::optional<std::size_t> point_near(const QPointF& at) const;

  [[nodiscard]] QRectF boundingRect() const override { return bounds_; }
  void paint(QPainter* painter, const QStyleOptionGraphicsItem* option, QWidget* widget) override;

private:
  // Calls draw(index, passes) for the points from `first`, filtered-out ones first, but for only one of those
  // that look alike in each `cell` pixels square.
  template <typename Draw>
  void thin_out(std::size_t first, double cell, Draw draw) const;
  void catch_up_image(double pixel_ratio);
  void paint_as_shapes(QPainter& painter) const;

  const Selection& selection_;
  const Curve& curve_;
  const std::vector<QPointF>& places_;
  QRect bounds_;
  QImage image_;
  std::size_t drawn_ = 0; // How many points the image has.
};

} // namespace ridgeline::widgets
