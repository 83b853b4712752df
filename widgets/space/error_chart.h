// Each trial's speed against its measured error, which shows what a faster algorithm costs in accuracy. The
// error's axis is logarithmic, and exact results lie on its left edge.
#pragma once

#include "widgets/chart/scale.h"
#include "widgets/space/space_chart.h"

namespace ridgeline::widgets {

class ErrorChart : public SpaceChart {
public:
  ErrorChart(Survey& survey, Selection& selection);

  // `index` is a position in the selection's trials.
  [[nodiscard]] QPointF place_of(std::size_t index) const;
  [[nodiscard]] QString tip_at(const QPointF& at) const override;
  [[nodiscard]] std::string csv() const override;

protected:
  [[nodiscard]] QString why_empty() const override;
  void paint(QPainter& painter) override;
  void click(const QPointF& at) override;

private:
  void fit();
  [[nodiscard]] QRectF plot() const;
  [[nodiscard]] double x_of(double error) const;
  [[nodiscard]] bool is_kept(std::size_t index) const;
  [[nodiscard]] std::optional<std::size_t> trial_near(const QPointF& at) const;
  void paint_axes(QPainter& painter) const;

  Scale errors_;
  int label_width_ = 0;
  bool has_points_ = false;
  bool has_exact_ = false;
};

} // namespace ridgeline::widgets
