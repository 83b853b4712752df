#include "widgets/bandwidth/size_chart.h"

#include "widgets/chart/result_scale.h"
#include "widgets/state/selection.h"
#include "widgets/theme/colours.h"
#include "widgets/theme/controls.h"

#include <QPainter>

namespace ridgeline::widgets {

SizeChart::SizeChart(Selection& selection) : PaintedChart("Bandwidth by size"), selection_(selection) {
  setMinimumHeight(32);
}

void SizeChart::show_sheets(std::vector<Sheet> sheets, const Trial* picked) {
  picked_ = picked != nullptr ? picked->number : -1;
  sheets_ = std::move(sheets);
  lines_.clear();
  for (const Sheet& sheet : sheets_) {
    for (const study::Cell& cell : sheet.cells.all()) {
      const QString name = (sheets_.size() > 1 ? QString("#%1 ").arg(sheet.study.id) : "") +
                           qs(study::curve_name(sheet.cells.sweep(), cell.point));
      if (cell.ok()) {
        if (lines_.empty() || lines_.back().name != name) {
          lines_.push_back({&sheet, name});
        }
        lines_.back().cells.push_back(&cell);
      }
    }
  }
  update();
}

QString SizeChart::title() const {
  return sheets_.empty() ? accessibleName() : qs(sheets_[0].study.title + " on " + sheets_[0].study.device);
}

QString SizeChart::why_empty() const {
  return sheets_.empty()  ? "Sweep the working set's size to see each cache level here."
         : lines_.empty() ? "No size has been measured yet."
                          : "";
}

QPointF SizeChart::Frame::place(double kib, double gib_s) const {
  return {plot.left() + plot.width() * std::log(kib / min_kib) / std::log(max_kib / min_kib),
          plot.bottom() - plot.height() * gib_s / y.high};
}

QPointF SizeChart::Frame::place(const study::Cell& cell) const {
  return place(static_cast<double>(cell.point.kib), cell.gib_s());
}

SizeChart::Frame SizeChart::frame() const {
  Frame found{.min_kib = std::numeric_limits<double>::max(), .max_kib = 0};
  double top = 0;
  int widest = 0;
  for (const Line& line : lines_) {
    const study::Cells& cells = line.sheet->cells;
    found.min_kib = std::min(found.min_kib, static_cast<double>(cells.sweep().kib.front()) / 1.15);
    found.max_kib = std::max(found.max_kib, static_cast<double>(cells.sweep().kib.back()) * 1.15);
    top = std::max({top, line.sheet->limit(), cells.best()->gib_s()});
    widest = std::max(widest, fontMetrics().horizontalAdvance(line.name));
  }
  found.plot = QRectF(rect()).adjusted(48, 24, -widest - 20, -22);
  found.y = linear_scale(top, std::max(2, static_cast<int>(found.plot.height()) / 20));
  if (found.y.high > 1.1 * top && found.y.ticks.size() > 2) {
    found.y.ticks.pop_back();
    found.y.high = 1.04 * top;
  }
  return found;
}

void SizeChart::paint_axes(QPainter& painter, const Frame& frame) const {
  const QRectF& plot = frame.plot;
  paint_text(painter, {0, 0, 42, 16}, Qt::AlignRight, "GiB/s", colours().muted);
  for (const double tick : frame.y.ticks) {
    const double y = std::round(frame.place(1, tick).y()) + 0.5;
    painter.setPen(QPen(colours().line, 1));
    painter.drawLine(QPointF(plot.left(), y), QPointF(plot.right(), y));
    paint_text(painter, {0, y - 8, 42, 16}, Qt::AlignRight, tick_number(tick), colours().muted);
  }
  const double octave = plot.width() / std::log2(frame.max_kib / frame.min_kib);
  const auto stride = static_cast<int>(label_stride(60, octave));
  for (int power = 0; power < 32; power += stride) {
    if (const double kib = std::exp2(power); kib >= frame.min_kib && kib <= frame.max_kib) {
      paint_text(painter, {frame.place(kib, 0).x() - 40, plot.bottom() + 4, 80, 16}, Qt::AlignHCenter,
                 qs(study::size_name(std::llround(kib))), colours().muted);
    }
  }
  const auto dash = [&](const QPointF& from, const QPointF& to) {
    painter.setPen(QPen(blend(colours().panel, colours().muted, 0.6F), 1, Qt::DashLine));
    painter.drawLine(from, to);
  };
  const store::Study& study = sheets_[0].study;
  const Target& target = study.target;
  for (const auto& [name, bytes] :
       {std::pair("L1", target.l1_bytes), {"L2", target.l2_bytes}, {"L3", target.l3_bytes}}) {
    const double x = std::round(frame.place(static_cast<double>(bytes) / 1024, 0).x()) + 0.5;
    if (!target.gpu && x > plot.left() && x < plot.right()) {
      dash({x, plot.top() - 4}, {x, plot.bottom()});
      paint_text(painter, {x - 20, 2, 40, 16}, Qt::AlignHCenter, name, colours().muted);
    }
  }
  if (const auto rated = study::rated_gib_s(study, sheets_[0].cells.sweep())) {
    const double y = frame.place(1, *rated).y();
    dash({plot.left(), y}, {plot.right(), y});
    paint_text(painter, {plot.left() + 4, y - 16, 200, 16}, Qt::AlignLeft, "memory, rated", colours().muted);
  }
}

void SizeChart::paint(QPainter& painter) {
  const Frame at = frame();
  paint_axes(painter, at);
  std::vector<double> heights;
  for (const Line& line : lines_) {
    heights.push_back(-at.place(*line.cells.back()).y());
  }
  heights = spread_labels(heights, 15, -at.plot.bottom());

  for (std::size_t i = 0; i < lines_.size(); ++i) {
    const QColor colour = colours().series.at(i % colours().series.size());
    QPolygonF points;
    for (const study::Cell* cell : lines_[i].cells) {
      points << at.place(*cell);
    }
    painter.setPen(QPen(colour, 1.8, lines_[i].sheet == sheets_.data() ? Qt::SolidLine : Qt::DashLine));
    painter.drawPolyline(points);
    for (const study::Cell* cell : lines_[i].cells) {
      painter.setPen(Qt::NoPen);
      painter.setBrush(colour);
      painter.drawEllipse(at.place(*cell), 2.5, 2.5);
      if (lines_[i].sheet == sheets_.data() && cell->trial == picked_) {
        painter.setPen(QPen(colours().text, 1.8));
        painter.setBrush(Qt::NoBrush);
        painter.drawEllipse(at.place(*cell), 6, 6);
      }
    }
    paint_text(painter, {at.plot.right() + 10, -heights[i] - 8, width() - at.plot.right() - 10, 16},
               Qt::AlignLeft, lines_[i].name, colour);
  }
}

std::pair<const Sheet*, const study::Cell*> SizeChart::nearest(const QPointF& at) const {
  const Frame whole = frame();
  std::pair<const Sheet*, const study::Cell*> found;
  double minimum = 16;
  for (const Line& line : lines_) {
    for (const study::Cell* cell : line.cells) {
      if (const double distance = QLineF(at, whole.place(*cell)).length(); distance < minimum) {
        minimum = distance;
        found = {line.sheet, cell};
      }
    }
  }
  return found;
}

QString SizeChart::tip_at(const QPointF& at) const {
  const auto [sheet, cell] = nearest(at);
  return cell != nullptr ? sheet->describe(*cell) : QString();
}

void SizeChart::click(const QPointF& at) {
  if (const auto [sheet, cell] = nearest(at); cell != nullptr && sheet->study.id == selection_.study().id) {
    selection_.pick(cell->trial);
  }
}

} // namespace ridgeline::widgets
