// How a task's result changed: a dot for each study in the order in which they ran, and a line for the result
// that was in use. Studies come in bursts, so they are spaced evenly and labelled with their dates.
#pragma once

#include "core/library/store/records.h"
#include "widgets/chart/painted_chart.h"
#include "widgets/chart/scale.h"

namespace ridgeline::widgets {

class HistoryChart : public PaintedChart {
public:
  HistoryChart();

  // Each has a best.
  void show_studies(std::vector<store::Study> studies);
  [[nodiscard]] QString tip_at(const QPointF& at) const override;
  [[nodiscard]] std::string csv() const override;

protected:
  [[nodiscard]] QString why_empty() const override;
  void paint(QPainter& painter) override;

private:
  [[nodiscard]] double figure(std::size_t study) const;
  [[nodiscard]] QRectF plot() const;
  [[nodiscard]] QPointF spot(std::size_t study) const;

  std::vector<store::Study> studies_;
  std::vector<std::size_t> in_use_; // For each study, the one that led once it had ended.
  Scale scale_;
};

} // namespace ridgeline::widgets
