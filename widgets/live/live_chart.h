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
  void set_overlays(const std::vector<Overlay>& overlays);
  // Shown in the plot while there are no trials.
  void set_empty_text(const QString& text);

  // Where a trial is drawn. `index` is a position in the selection's trials.
  [[nodiscard]] QPointF place_of(std::size_t index) const { return places_.at(index); }

  // The words at the right ends of the lines.
  [[nodiscard]] QStringList line_labels() const;

  [[nodiscard]] QSize picture_size() const override { return size(); }
  void paint_picture(QPainter& painter) override;
  // The trials that the filter passes, and then each overlaid study's records.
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
  enum LineIndex { roof_line, vendor_line, start_line, best_line };

  struct Label {
    QString text;
    QColor colour;
    double value = 0;
  };
  // An overlaid study that can be drawn.
  struct OtherLine {
    QString name;
    std::vector<QPointF> corners;
  };

  [[nodiscard]] std::vector<Label> labels() const;
  void paint_other_lines(QPainter& painter) const;
  void restyle();
  void trace_overlays();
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
  std::array<Line, 4> lines_;
  std::vector<Overlay> overlays_;
  std::vector<OtherLine> others_;
  PointsItem* points_;
  std::optional<std::size_t> hovered_;
};

} // namespace ridgeline::widgets
