// A bar for each knob that matters, and for the strongest pairs. A click shows that knob's effect, or that
// pair's heatmap.
#pragma once

#include "widgets/space/space_chart.h"

namespace ridgeline::widgets {

struct ImportanceRow {
  std::size_t knob = 0;
  std::optional<std::size_t> partner; // For a pair's row.
  double alone = 0;
  double together = 0;
};

// At most `maximum`: the knobs, and under them the strongest pairs, which take the places of lesser knobs.
[[nodiscard]] std::vector<ImportanceRow> importance_rows(const analysis::Importance& importance,
                                                         std::size_t maximum);

class ImportanceChart : public SpaceChart {
public:
  ImportanceChart(Survey& survey, Selection& selection);

  [[nodiscard]] QString tip_at(const QPointF& at) const override;
  [[nodiscard]] std::string csv() const override;

protected:
  [[nodiscard]] QString why_empty() const override;
  void paint(QPainter& painter) override;
  void click(const QPointF& at) override;

private:
  [[nodiscard]] std::vector<ImportanceRow> rows() const;
  [[nodiscard]] std::optional<ImportanceRow> row_at(const QPointF& at) const;
  // Null for a pair's row.
  [[nodiscard]] const analysis::KnobShare* share_of(const ImportanceRow& row) const;
  [[nodiscard]] QString figure_of(const ImportanceRow& row) const;
  [[nodiscard]] QString name_of(const ImportanceRow& row) const;
};

} // namespace ridgeline::widgets
