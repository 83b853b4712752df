// A bar for each study's best result: in GFLOPS if all have them, else in GiB/s if all have those, else its
// time.
#pragma once

#include "core/library/store/records.h"
#include "widgets/chart/painted_chart.h"

namespace ridgeline::widgets {

class Workspace;

class BestChart : public PaintedChart {
public:
  explicit BestChart(Workspace& workspace);
  void show_studies(const std::vector<store::Study>& studies);

  [[nodiscard]] std::string csv() const override;
  [[nodiscard]] QString tip_at(const QPointF& at) const override;

protected:
  [[nodiscard]] QString why_empty() const override;
  void paint(QPainter& painter) override;
  void click(const QPointF& at) override;

private:
  struct Bar {
    store::StudyId study = 0;
    std::string title;
    std::string task;
    double figure = 0; // 0 with no best.
  };

  [[nodiscard]] const Bar* bar_at(const QPointF& at) const;

  Workspace& workspace_;
  std::vector<Bar> bars_;
  std::string unit_; // Empty for a time.
};

} // namespace ridgeline::widgets
