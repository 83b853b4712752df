// Speed against trial or wall time. Qt Charts draws the axes and the lines, PointsItem the trials, and this
// class the labels and rings over them.
#pragma once

#include "widgets/chart/chart.h"
#include "widgets/live/curve.h"

#include <QChartView>

class QCategoryAxis;
class QLineSeries;

namespace ridgeline::widgets {

class PointsItem;
class Selection;

class LiveChart : public QChartView, public Chart {
public:
  explicit LiveChart(Selection& selection);

  void set_along(Along along);
  void set_logarithmic(bool logarithmic);
  // Shown in the plot while there are no trials.
  void set_empty_text(const QString& text);

  // Where a trial is drawn. `index` is a position in the selection's trials.
  [[nodiscard]] QPointF place_of(std::size_t index) const { return places_.at(index); }

  [[nodiscard]] QSize picture_size() const override { return size(); }
  void paint_picture(QPainter& painter) override;
  // The trials that the filter passes.
  [[nodiscard]] std::string csv() const override;

protected:
  void resizeEvent(QResizeEvent* event) override;
  void changeEvent(QEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void drawForeground(QPainter* painter, const QRectF& exposed) override;

private:
  // One of the lines that are labelled at their right ends.
  struct Line {
    QLineSeries* series = nullptr;
    QString name;
    std::optional<double> value;
  };
  enum LineIndex { peak_line, vendor_line, best_line };

  void restyle();
  void rebuild();
  void catch_up();
  [[nodiscard]] bool fit_axes();
  void fit_lines();
  void hover(std::optional<std::size_t> index);
  [[nodiscard]] QString value_text(double value) const;

  void paint_line_labels(QPainter& painter) const;
  void paint_titles(QPainter& painter) const;
  void paint_hover(QPainter& painter) const;

  Selection& selection_;
  bool logarithmic_ = false;
  QString empty_text_;
  Curve curve_;
  std::vector<QPointF> places_;
  QRect plot_;
  Scale x_;
  Scale y_;
  QCategoryAxis* x_axis_;
  QCategoryAxis* y_axis_;
  std::array<Line, 3> lines_;
  PointsItem* points_;
  std::optional<std::size_t> hovered_;
};

} // namespace ridgeline::widgets
