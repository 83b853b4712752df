// How the results are spread, the best on the right. The trials that the filter keeps are in colour. A click
// on a bar keeps those that are at least so good, and a second click lets the rest back.
#pragma once

#include "widgets/space/cell_grid.h"
#include "widgets/space/space_chart.h"

namespace ridgeline::widgets {

class HistogramChart : public SpaceChart {
public:
  HistogramChart(Survey& survey, Selection& selection);

  // A column for each bin.
  [[nodiscard]] CellGrid grid() const;
  [[nodiscard]] QString tip_at(const QPointF& at) const override;
  [[nodiscard]] std::string csv() const override;

protected:
  [[nodiscard]] QString title() const override;
  [[nodiscard]] QString why_empty() const override;
  void paint(QPainter& painter) override;
  void click(const QPointF& at) override;

private:
  [[nodiscard]] std::int64_t tallest() const;
  // On the result scale. Bin N lies between edges N and N + 1.
  [[nodiscard]] double edge(std::size_t index) const;
  void paint_ticks(QPainter& painter, const QRectF& plot) const;
};

} // namespace ridgeline::widgets
