// Each strategy's share of the optimum against the trials spent, with a band for the middle half of the
// seeds.
#pragma once

#include "widgets/chart/painted_chart.h"
#include "widgets/chart/scale.h"
#include "widgets/compare/contest.h"

namespace ridgeline::widgets {

// Ends at 1. The first few trials are poor for every strategy, and fall below it rather than squash the rest.
[[nodiscard]] Scale share_scale(const Contest& contest, int max_steps);

class ShareChart : public PaintedChart {
public:
  // `contest` must outlive the chart.
  explicit ShareChart(const Contest& contest);

  void set_empty_text(const QString& text);
  [[nodiscard]] QString tip_at(const QPointF& at) const override;
  [[nodiscard]] std::string csv() const override;

protected:
  [[nodiscard]] QString title() const override;
  [[nodiscard]] QString why_empty() const override;
  void paint(QPainter& painter) override;

private:
  [[nodiscard]] QString label_of(std::size_t standing) const;
  [[nodiscard]] QRectF plot() const;
  void paint_axes(QPainter& painter, const Scale& shares) const;
  void paint_labels(QPainter& painter, const Scale& shares) const;

  const Contest& contest_;
  QString empty_text_;
};

} // namespace ridgeline::widgets
