// What the Space view's charts have in common: they show the survey, mark the picked trial, and pick another.
#pragma once

#include "widgets/chart/painted_chart.h"
#include "widgets/space/survey.h"
#include "widgets/state/selection.h"

namespace ridgeline::widgets {

class SpaceChart : public PaintedChart {
protected:
  SpaceChart(const QString& name, Survey& survey, Selection& selection);

  [[nodiscard]] QString why_empty() const override { return survey_.why_empty(); }
  [[nodiscard]] const Slices& slices() const { return survey_.slices(); }
  [[nodiscard]] const Knob& knob(std::size_t position) const { return slices().columns->knobs[position]; }
  [[nodiscard]] QString value_text(std::size_t of_knob, std::size_t position) const;
  // The width of the knob's widest value, up to `maximum`.
  [[nodiscard]] double widest_value(std::size_t of_knob, double maximum) const;
  // "mr = 6"
  [[nodiscard]] QString setting_text(std::size_t of_knob, std::size_t position) const;
  // Lines for a tip: how many trials there are, and their best and median.
  [[nodiscard]] QString group_text(const analysis::Group& group) const;
  // Writes the knob's values in a row, each under its equal part of `box`, as many as fit.
  void paint_values(QPainter& painter, std::size_t of_knob, const QRectF& box) const;
  // `index` is a position in the selection's trials.
  void pick(std::size_t index);

  Survey& survey_;
  Selection& selection_;
};

// The columns that a group takes in CSV, and its row.
inline constexpr const char* group_csv_heading =
    "ok,failed,best_s,lower_quartile_s,median_s,upper_quartile_s";
[[nodiscard]] std::string group_csv(const analysis::Group& group);

} // namespace ridgeline::widgets
