// The inner loop at a glance: what its instructions are for, and how busy they keep each port.
#pragma once

#include "core/compiler/codegen/llvm/machine_code/inner_loop.h"
#include "widgets/chart/painted_chart.h"

namespace ridgeline::widgets {

class LoopChart : public PaintedChart {
public:
  LoopChart();
  void show_loop(const codegen::InnerLoop& loop);

  [[nodiscard]] std::string csv() const override;
  [[nodiscard]] QString tip_at(const QPointF& at) const override;

protected:
  [[nodiscard]] QString why_empty() const override;
  void paint(QPainter& painter) override;

private:
  codegen::InnerLoop loop_;
};

} // namespace ridgeline::widgets
