// Parallel coordinates: an axis for each knob and one for the result, and a line through them for each trial.
// A drag along an axis brushes it.
#pragma once

#include "widgets/space/brush.h"
#include "widgets/space/space_chart.h"

#include <QImage>

namespace ridgeline::widgets {

class ParallelChart : public SpaceChart {
public:
  ParallelChart(Survey& survey, Selection& selection);

  [[nodiscard]] AxesLayout axes() const;
  [[nodiscard]] QString tip_at(const QPointF& at) const override;
  // The trials that the filter passes.
  [[nodiscard]] std::string csv() const override;

protected:
  [[nodiscard]] QString title() const override;
  void paint(QPainter& painter) override;
  void click(const QPointF& at) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void changeEvent(QEvent* event) override;

private:
  struct Drag {
    std::size_t axis = 0;
    double start = 0;               // A height.
    std::optional<Stretch> carried; // The brush that it began in, which it moves.
    bool moved = false;
  };

  [[nodiscard]] bool is_result(std::size_t axis) const { return axis == slices().axes.size(); }
  [[nodiscard]] QString name_of(std::size_t axis) const;
  [[nodiscard]] std::vector<Stretch> brushes(std::size_t axis) const;
  [[nodiscard]] bool staggers_names(double gap) const;
  // Smaller where the axes are crowded.
  void fit_font();
  void brush(std::size_t axis, Stretch stretch);
  void hover(std::optional<std::size_t> trial);

  void paint_axes(QPainter& painter, const AxesLayout& layout) const;
  void paint_knob_axis(QPainter& painter, const AxesLayout& layout, std::size_t axis) const;
  void paint_result_axis(QPainter& painter, const AxesLayout& layout) const;
  void paint_trial(QPainter& painter, const AxesLayout& layout, const Trial& trial,
                   const QColor& colour) const;

  // Writes the trial's values on its line.
  void paint_settings(QPainter& painter, const AxesLayout& layout, const Trial& trial) const;

  std::optional<Drag> drag_;
  std::optional<std::size_t> hovered_;
  QImage backdrop_; // The lines and axes, so that a hover or a pick repaints little. Null when out of date.
};

} // namespace ridgeline::widgets
