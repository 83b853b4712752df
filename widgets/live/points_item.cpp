#include "widgets/live/points_item.h"

#include "widgets/live/curve.h"
#include "widgets/state/selection.h"
#include "widgets/theme/colours.h"

#include <QPaintEngine>
#include <QPainter>

namespace ridgeline::widgets {
namespace {

constexpr double mark_reach = 5;

double dot_radius(std::size_t points) {
  return points <= 1'000 ? 2.6 : points <= 10'000 ? 1.8 : 1.1;
}

QColor point_colour(Status status, bool passes) {
  QColor colour = !passes ? colours().muted : status == Status::ok ? colours().accent : colours().bad;
  colour.setAlphaF(!passes ? 0.16F : status == Status::ok ? 0.55F : 1.0F);
  return colour;
}

void paint_point(QPainter& painter, Status status, bool passes, const QPointF& at, double radius) {
  if (status == Status::ok) {
    painter.setPen(Qt::NoPen);
    painter.setBrush(point_colour(status, passes));
    painter.drawEllipse(at, radius, radius);
  } else {
    paint_failure_mark(painter, status, at, point_colour(status, passes));
  }
}

// A point drawn once and copied pixel by pixel, several times as fast as QPainter draws or copies it. The
// redraw and filter frames of `window_bench` earned this.
class Stamp {
public:
  Stamp(Status status, bool passes, double radius, double pixel_ratio)
      : side_(static_cast<int>(std::ceil(2 * (status == Status::ok ? radius : mark_reach) * pixel_ratio))),
        image_(side_, side_, QImage::Format_ARGB32_Premultiplied) {
    image_.fill(Qt::transparent);
    QPainter painter(&image_);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.translate(side_ / 2.0, side_ / 2.0);
    painter.scale(pixel_ratio, pixel_ratio);
    paint_point(painter, status, passes, {}, radius);
    pixels_ = reinterpret_cast<const QRgb*>(image_.constBits());
  }

  void press(QRgb* canvas, QSize size, const QPointF& at) const {
    const int left = qRound(at.x() - side_ / 2.0);
    const int top = qRound(at.y() - side_ / 2.0);
    if (left < 0 || top < 0 || left + side_ > size.width() || top + side_ > size.height()) {
      return;
    }
    const QRgb* from = pixels_;
    for (int row = top; row < top + side_; ++row) {
      QRgb* to = canvas + static_cast<std::ptrdiff_t>(row) * size.width() + left;
      for (int column = 0; column < side_; ++column, ++from, ++to) {
        const QRgb keep = 256 - (*from >> 24);
        *to =
            *from + (((*to & 0xff00ff) * keep >> 8) & 0xff00ff) + ((*to >> 8 & 0xff00ff) * keep & 0xff00ff00);
      }
    }
  }

private:
  int side_;
  QImage image_;
  const QRgb* pixels_ = nullptr;
};

} // namespace

void paint_failure_mark(QPainter& painter, Status status, const QPointF& at, const QColor& colour) {
  constexpr double r = 3;
  const auto corner = [&at](double x, double y) { return at + QPointF(x * r, y * r); };
  painter.setPen(QPen(colour, 1.4, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
  painter.setBrush(Qt::NoBrush);
  switch (status) {
  case Status::ok:
    break;
  case Status::invalid:
    painter.drawEllipse(at, r, r);
    break;
  case Status::build_error:
    painter.drawRect(QRectF(corner(-0.9, -0.9), corner(0.9, 0.9)));
    break;
  case Status::build_timeout:
    painter.drawPolygon(QPolygonF({corner(0, -1.2), corner(1.2, 0), corner(0, 1.2), corner(-1.2, 0)}));
    break;
  case Status::run_error:
    painter.drawLine(corner(-1, -1), corner(1, 1));
    painter.drawLine(corner(-1, 1), corner(1, -1));
    break;
  case Status::run_timeout:
    painter.drawLine(corner(-1.1, 0), corner(1.1, 0));
    painter.drawLine(corner(0, -1.1), corner(0, 1.1));
    break;
  case Status::wrong_answer:
    painter.drawPolygon(QPolygonF({corner(0, -1.1), corner(1.1, 0.9), corner(-1.1, 0.9)}));
    break;
  }
}

PointsItem::PointsItem(const Selection& selection, const Curve& curve, const std::vector<QPointF>& places)
    : selection_(selection), curve_(curve), places_(places) {}

void PointsItem::redraw(const QRect& bounds) {
  if (bounds != bounds_) {
    prepareGeometryChange();
    bounds_ = bounds;
  }
  drawn_ = 0;
  update();
}

void PointsItem::draw_added() {
  if (dot_radius(drawn_) != dot_radius(places_.size())) {
    redraw(bounds_);
    return;
  }
  QRectF changed;
  for (std::size_t index = drawn_; index < places_.size(); ++index) {
    changed |= QRectF(places_[index] - QPointF(6, 6), QSizeF(12, 12));
  }
  if (!changed.isNull()) {
    update(changed);
  }
}

std::optional<std::size_t> PointsItem::point_near(const QPointF& at) const {
  std::optional<std::size_t> nearest;
  double minimum = 12 * 12;
  for (std::size_t index = 0; index < places_.size(); ++index) {
    const QPointF gap = places_[index] - at;
    if (const double square = QPointF::dotProduct(gap, gap); square < minimum && selection_.passes(index)) {
      minimum = square;
      nearest = index;
    }
  }
  return nearest;
}

template <typename Draw>
void PointsItem::thin_out(std::size_t first, double cell, Draw draw) const {
  constexpr int mark_cell = 6;
  const auto columns = static_cast<std::size_t>(bounds_.width() / cell) + 1;
  const auto rows = static_cast<std::size_t>(bounds_.height() / cell) + 1;
  const bool few = places_.size() - first < 1'000;
  const QRectF inside = bounds_;
  for (const bool passes : {false, true}) {
    std::vector<bool> dots(few ? 0 : columns * rows);
    std::vector<bool> marks(few ? 0 : (bounds_.width() / mark_cell + 1) * all_statuses.size());
    for (std::size_t index = first; index < places_.size(); ++index) {
      if (selection_.passes(index) != passes) {
        continue;
      }
      const QPointF at = places_[index] - inside.topLeft();
      if (!(at.x() >= 0 && at.y() >= 0 && at.x() < inside.width() && at.y() < inside.height())) {
        continue;
      }
      if (!few) {
        const Status status = curve_.statuses[index];
        auto taken = status == Status::ok
                         ? dots[static_cast<std::size_t>(at.y() / cell) * columns +
                                static_cast<std::size_t>(at.x() / cell)]
                         : marks[static_cast<std::size_t>(at.x() / mark_cell) * all_statuses.size() +
                                 static_cast<std::size_t>(status)];
        if (taken) {
          continue;
        }
        taken = true;
      }
      draw(index, passes);
    }
  }
}

void PointsItem::catch_up_image(double pixel_ratio) {
  if (const QSize size = bounds_.size() * pixel_ratio; image_.size() != size) {
    image_ = QImage(size, QImage::Format_ARGB32_Premultiplied);
    image_.setDevicePixelRatio(pixel_ratio);
    drawn_ = 0;
  }
  if (drawn_ == 0) {
    image_.fill(Qt::transparent);
  }
  if (drawn_ == places_.size() || image_.isNull()) {
    return;
  }
  std::array<std::optional<Stamp>, 2 * all_statuses.size()> stamps;
  auto* canvas = reinterpret_cast<QRgb*>(image_.bits());
  const QSize size = image_.size();
  const QPointF origin = bounds_.topLeft();
  thin_out(drawn_, 1, [&](std::size_t index, bool passes) {
    const Status status = curve_.statuses[index];
    std::optional<Stamp>& stamp = stamps[2 * static_cast<std::size_t>(status) + (passes ? 1 : 0)];
    if (!stamp) {
      stamp.emplace(status, passes, dot_radius(places_.size()), pixel_ratio);
    }
    stamp->press(canvas, size, (places_[index] - origin) * pixel_ratio);
  });
  drawn_ = places_.size();
}

void PointsItem::paint_as_shapes(QPainter& painter) const {
  const double radius = dot_radius(places_.size());
  thin_out(0, 2, [&](std::size_t index, bool passes) {
    paint_point(painter, curve_.statuses[index], passes, places_[index], radius);
  });
}

void PointsItem::paint(QPainter* painter, const QStyleOptionGraphicsItem*, QWidget*) {
  if (painter->paintEngine()->type() == QPaintEngine::SVG) {
    paint_as_shapes(*painter);
    return;
  }
  catch_up_image(painter->device()->devicePixelRatioF());
  painter->drawImage(bounds_.topLeft(), image_);
}

} // namespace ridgeline::widgets
