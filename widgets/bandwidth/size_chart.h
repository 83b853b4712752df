// Bandwidth against the size of the working set or of a transfer, with a line for each of a sweep's curves.
#pragma once

#include "widgets/bandwidth/sheet.h"
#include "widgets/chart/painted_chart.h"
#include "widgets/chart/scale.h"

namespace ridgeline::widgets {

class Selection;

class SizeChart : public PaintedChart {
public:
  explicit SizeChart(Selection& selection);
  // The first one's device gives the caches' marks. Points of the study on show can be picked.
  void show_sheets(std::vector<Sheet> sheets, const Trial* picked);

  [[nodiscard]] QString tip_at(const QPointF& at) const override;
  [[nodiscard]] std::string csv() const override { return sheets_csv(sheets_); }

protected:
  [[nodiscard]] QString title() const override;
  [[nodiscard]] QString why_empty() const override;
  void paint(QPainter& painter) override;
  void click(const QPointF& at) override;

private:
  struct Line {
    const Sheet* sheet;
    QString name;
    std::vector<const study::Cell*> cells; // Those that are ok, by size.
  };
  struct Frame {
    QRectF plot;
    double min_kib = 1;
    double max_kib = 2;
    Scale y;

    [[nodiscard]] QPointF place(double kib, double gib_s) const;
    [[nodiscard]] QPointF place(const study::Cell& cell) const;
  };

  [[nodiscard]] Frame frame() const;
  [[nodiscard]] std::pair<const Sheet*, const study::Cell*> nearest(const QPointF& at) const;
  void paint_axes(QPainter& painter, const Frame& frame) const;

  Selection& selection_;
  std::vector<Sheet> sheets_;
  std::int64_t picked_ = 0; // A trial of the first.
  std::vector<Line> lines_;
};

} // namespace ridgeline::widgets
