// Every trial's speed against its FLOPs for each byte that one level of memory serves, under the measured
// roofs. All points are for the same level, so that one slope is the roof of them all.
#pragma once

#include "widgets/chart/painted_chart.h"
#include "widgets/chart/scale.h"

namespace ridgeline::widgets {

class KernelState;
class Selection;

class RooflineChart : public PaintedChart {
public:
  RooflineChart(Selection& selection, const KernelState& state);
  // Reads the state and the selection afresh.
  void show_level(const std::string& level);
  // Empty if that trial is not on the chart.
  [[nodiscard]] std::optional<QPointF> place_of(std::int64_t trial) const;

  [[nodiscard]] std::string csv() const override;
  [[nodiscard]] QString tip_at(const QPointF& at) const override;

protected:
  [[nodiscard]] QString title() const override;
  [[nodiscard]] QString why_empty() const override;
  void paint(QPainter& painter) override;
  void click(const QPointF& at) override;

private:
  struct Point {
    std::int64_t trial = 0;
    double intensity = 0; // Infinite if the level serves nothing.
    double gflops = 0;
    bool passes = true;
  };

  [[nodiscard]] QRectF plot() const;
  [[nodiscard]] QPointF place(double intensity, double gflops) const;
  [[nodiscard]] const Point* nearest(const QPointF& at) const;
  void fit_scales();
  void paint_axes(QPainter& painter) const;
  void paint_roofs(QPainter& painter) const;

  Selection& selection_;
  const KernelState& state_;
  std::string level_;
  std::vector<Point> points_;
  double peak_ = 0;         // In GFLOPS; 0 if it was not measured.
  double nominal_peak_ = 0; // For the picked trial; 0 unless it does less than the plain formula's work.
  Scale x_;
  Scale y_;
};

} // namespace ridgeline::widgets
