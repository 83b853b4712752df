// Speed against size: the kernels for the range, kernels built for one size, and the vendor library. A band
// marks each piece. With several ranges the axis is their product, and the points are not joined.
#pragma once

#include "widgets/chart/painted_chart.h"
#include "widgets/chart/scale.h"
#include "widgets/range/range_figures.h"

namespace ridgeline::widgets {

class SpeedChart : public PaintedChart {
public:
  // `reading` outlives it. `picked` gets the position of a point that is clicked.
  SpeedChart(const RangeReading& reading, std::function<void(int)> picked);
  // -1 for none.
  void mark(int point);

  [[nodiscard]] QString title() const override;
  [[nodiscard]] QString tip_at(const QPointF& at) const override;
  [[nodiscard]] std::string csv() const override { return reading_.csv(); }

protected:
  [[nodiscard]] QString why_empty() const override;
  void paint(QPainter& painter) override;
  void click(const QPointF& at) override;

private:
  struct Series {
    std::optional<double> study::SizePoint::* time_s;
    QString name;
    QColor colour;
  };
  struct Frame {
    QRectF plot;
    double min_size = 1;
    double max_size = 1;
    Scale speed;

    [[nodiscard]] double x_of(double size) const;
    [[nodiscard]] double y_of(double value) const;
  };

  // Those that have a point, from the back to the front.
  [[nodiscard]] std::vector<Series> series() const;
  [[nodiscard]] Frame frame() const;
  [[nodiscard]] int point_at(const QPointF& at) const;
  void paint_pieces(QPainter& painter, const Frame& frame) const;
  void paint_axes(QPainter& painter, const Frame& frame) const;
  // Gives the height of its last point.
  double paint_series(QPainter& painter, const Frame& frame, const Series& line) const;

  const RangeReading& reading_;
  std::function<void(int)> picked_;
  int marked_ = -1;
};

} // namespace ridgeline::widgets
