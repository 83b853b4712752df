// The best or median result for each pair of values of two knobs. A click picks the cell's fastest trial.
#pragma once

#include "widgets/space/cell_grid.h"
#include "widgets/space/space_chart.h"

namespace ridgeline::widgets {

class HeatmapChart : public SpaceChart {
public:
  enum class Kind { measured, failed, filtered_out, unmeasured, invalid };

  HeatmapChart(Survey& survey, Selection& selection);

  void set_median(bool median);

  [[nodiscard]] CellGrid grid() const;
  [[nodiscard]] Kind kind_of(std::size_t cell) const;
  [[nodiscard]] std::optional<std::size_t> picked_cell() const;
  [[nodiscard]] QString tip_at(const QPointF& at) const override;
  [[nodiscard]] std::string csv() const override;

protected:
  [[nodiscard]] QString title() const override;
  [[nodiscard]] QString why_empty() const override;
  void paint(QPainter& painter) override;
  void click(const QPointF& at) override;

private:
  // The legend's keys to the kinds of cell that there are, each with its place.
  [[nodiscard]] std::vector<std::pair<Kind, QRectF>> keys() const;
  // 0 for a cell with none.
  [[nodiscard]] double time_of(const analysis::Group& cell) const;
  void paint_labels(QPainter& painter, const CellGrid& cells) const;
  void paint_legend(QPainter& painter, const ResultScale& range) const;

  bool median_ = false;
};

} // namespace ridgeline::widgets
