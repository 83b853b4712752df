// One knob's effect: for each of its values, the best result, the median, and the middle half of the trials.
// A click picks that value's fastest trial.
#pragma once

#include "widgets/space/cell_grid.h"
#include "widgets/space/space_chart.h"

namespace ridgeline::widgets {

class EffectChart : public SpaceChart {
public:
  EffectChart(Survey& survey, Selection& selection);

  // A column for each value.
  [[nodiscard]] CellGrid grid() const;
  [[nodiscard]] QString tip_at(const QPointF& at) const override;
  [[nodiscard]] std::string csv() const override;

protected:
  [[nodiscard]] QString title() const override;
  void paint(QPainter& painter) override;
  void click(const QPointF& at) override;

private:
  // The share at the foot of the plot, a little under all that it shows.
  [[nodiscard]] double min_share() const;
  [[nodiscard]] std::vector<Tick> ticks() const;
  void paint_key(QPainter& painter) const;
};

} // namespace ridgeline::widgets
