#include "widgets/space/heatmap_chart.h"

#include "widgets/chart/trial_text.h"
#include "widgets/state/study_facts.h"
#include "widgets/theme/colours.h"
#include "widgets/theme/controls.h"

#include <QPainter>

#include <set>

namespace ridgeline::widgets {
namespace {

using Kind = HeatmapChart::Kind;

constexpr double legend_row = 17;
constexpr double ramp_width = 156;

const char* kind_name(Kind kind) {
  return std::array{"measured", "failed", "filtered out", "not measured", "invalid"}.at(
      static_cast<std::size_t>(kind));
}

void paint_tile(QPainter& painter, const QRectF& box, const QColor& colour) {
  painter.setPen(Qt::NoPen);
  painter.setBrush(colour);
  box.width() > 6 && box.height() > 6 ? painter.drawRoundedRect(box, 2, 2) : painter.fillRect(box, colour);
}

// Each kind has a shape of its own as well as a colour.
void paint_blank(QPainter& painter, const QRectF& box, Kind kind) {
  const QPointF middle = box.center();
  const double reach = std::min({3.0, box.width() / 3, box.height() / 3});
  if (kind != Kind::invalid) {
    paint_tile(painter, box,
               kind == Kind::failed ? blend(colours().panel, colours().bad, 0.2F) : colours().raised);
  }
  if (kind == Kind::filtered_out) {
    painter.setBrush(colours().muted);
    painter.drawEllipse(middle, reach / 2, reach / 2);
  } else if (kind != Kind::unmeasured) {
    painter.setPen(
        QPen(kind == Kind::failed ? colours().bad : blend(colours().panel, colours().muted, 0.5F), 1.2));
    painter.drawLine(middle + QPointF(-reach, reach), middle + QPointF(reach, -reach));
    if (kind == Kind::failed) {
      painter.drawLine(middle - QPointF(reach, reach), middle + QPointF(reach, reach));
    }
  }
}

} // namespace

HeatmapChart::HeatmapChart(Survey& survey, Selection& selection) : SpaceChart("Heatmap", survey, selection) {
  setAccessibleDescription(
      "The result for each pair of values of two knobs. Click a cell to select its best trial.");
}

void HeatmapChart::set_median(bool median) {
  median_ = median;
  update();
}

QString HeatmapChart::title() const {
  if (slices().cells.empty()) {
    return accessibleName();
  }
  return (median_ ? "Median " : "Best ") + result_name(selection_.study()) + " by " +
         qs(knob(slices().subjects.across).name + " (across) and " + knob(slices().subjects.up).name);
}

QString HeatmapChart::why_empty() const {
  if (const QString why = SpaceChart::why_empty(); !why.isEmpty() || !slices().cells.empty()) {
    return why;
  }
  return slices().axes.size() < 2 ? "A heatmap needs two knobs that vary."
                                  : "These two knobs have too many values to show. Choose another.";
}

Kind HeatmapChart::kind_of(std::size_t cell) const {
  const analysis::Group& group = slices().cells[cell];
  return group.ok > 0            ? Kind::measured
         : group.failed > 0      ? Kind::failed
         : group.trials > 0      ? Kind::filtered_out
         : survey_.invalid(cell) ? Kind::invalid
                                 : Kind::unmeasured;
}

double HeatmapChart::time_of(const analysis::Group& cell) const {
  return median_ ? cell.median_s : cell.best_s;
}

std::vector<std::pair<Kind, QRectF>> HeatmapChart::keys() const {
  std::set<Kind> kinds;
  for (std::size_t cell = 0; cell < slices().cells.size(); ++cell) {
    kinds.insert(kind_of(cell));
  }
  std::vector<std::pair<Kind, QRectF>> placed;
  QPointF next(8, 0);
  for (const Kind kind : kinds) {
    const double wide =
        kind == Kind::measured ? ramp_width : 15 + fontMetrics().horizontalAdvance(kind_name(kind));
    if (next.x() + wide > width() && !placed.empty()) {
      next = {8, next.y() + legend_row};
    }
    placed.emplace_back(kind, QRectF(next, QSizeF(wide, legend_row)));
    next.rx() += wide + 10;
  }
  for (auto& [kind, box] : placed) {
    box.translate(0, height() - next.y() - legend_row);
  }
  return placed;
}

CellGrid HeatmapChart::grid() const {
  const Subjects& subjects = slices().subjects;
  return {.box = {QPointF(widest_value(subjects.up, 64) + 14, 4),
                  QPointF(width() - 6, keys().front().second.top() - 20)},
          .columns = knob(subjects.across).values.size(),
          .rows = knob(subjects.up).values.size()};
}

std::optional<std::size_t> HeatmapChart::picked_cell() const {
  const Subjects& subjects = slices().subjects;
  const Trial* picked = selection_.picked();
  if (picked == nullptr) {
    return std::nullopt;
  }
  return picked->config[subjects.up] * knob(subjects.across).values.size() + picked->config[subjects.across];
}

void HeatmapChart::paint(QPainter& painter) {
  const CellGrid cells = grid();
  std::vector<double> times_s(slices().cells.size());
  std::ranges::transform(slices().cells, times_s.begin(), [this](const auto& cell) { return time_of(cell); });
  // The colours span the cells on show, so that they still differ among the fastest few.
  const ResultScale range = ResultScale::fit(slices().scale.gauge, times_s);
  const double minimum = range.share_of(range.slowest_s);
  const double gutter = std::min(cells.cell(0).width(), cells.cell(0).height()) > 12 ? 2
                        : cells.cell(0).height() > 3 && cells.cell(0).width() > 3    ? 1
                                                                                     : 0;
  const auto box_of = [&](std::size_t cell) { return cells.cell(cell).adjusted(0, 0, -gutter, -gutter); };
  for (std::size_t cell = 0; cell < times_s.size(); ++cell) {
    if (times_s[cell] > 0) {
      const double share = (range.share_of(times_s[cell]) - minimum) / (1 - minimum);
      const QRectF box = box_of(cell);
      paint_tile(painter, box, heat(share));
      if (box.width() > (range.gauge.is_time() ? 54 : 46) && box.height() > 16) {
        paint_text(painter, box, Qt::AlignHCenter, range.figure(times_s[cell]), on_heat(share));
      }
    } else {
      paint_blank(painter, box_of(cell), kind_of(cell));
    }
  }
  if (const auto cell = picked_cell()) {
    painter.setBrush(Qt::NoBrush);
    painter.setPen(QPen(colours().panel, 1));
    painter.drawRoundedRect(box_of(*cell).adjusted(0.5, 0.5, -0.5, -0.5), 2, 2);
    painter.setPen(QPen(colours().text, 2));
    painter.drawRoundedRect(box_of(*cell).adjusted(-1, -1, 1, 1), 3, 3);
  }
  paint_labels(painter, cells);
  paint_legend(painter, range);
}

void HeatmapChart::paint_labels(QPainter& painter, const CellGrid& cells) const {
  paint_values(painter, slices().subjects.across,
               {cells.box.left() - 1, cells.box.bottom() + 1, cells.box.width(), 16});
  const std::size_t stride = label_stride(12, cells.box.height() / static_cast<double>(cells.rows));
  for (std::size_t row = 0; row < cells.rows; row += stride) {
    paint_text(painter, {8, cells.cell(row * cells.columns).center().y() - 9, cells.box.left() - 14, 16},
               Qt::AlignRight, value_text(slices().subjects.up, row), colours().muted);
  }
}

void HeatmapChart::paint_legend(QPainter& painter, const ResultScale& range) const {
  for (const auto& [kind, box] : keys()) {
    if (kind != Kind::measured) {
      paint_blank(painter, {box.left(), box.center().y() - 5.5, 11, 11}, kind);
      paint_text(painter, box.adjusted(15, 0, 0, 0), Qt::AlignLeft, kind_name(kind), colours().muted);
      continue;
    }
    const QString worst = range.figure(range.slowest_s);
    const QString best = range.describe(range.fastest_s);
    const QRectF ramp = box.adjusted(fontMetrics().horizontalAdvance(worst) + 5, 5,
                                     -fontMetrics().horizontalAdvance(best) - 5, -5);
    paint_text(painter, box, Qt::AlignLeft, worst, colours().muted);
    paint_text(painter, box, Qt::AlignRight, best, colours().muted);
    painter.setPen(Qt::NoPen);
    painter.setBrush(heat_gradient(ramp.topLeft(), ramp.topRight()));
    painter.drawRoundedRect(ramp, 2, 2);
  }
}

QString HeatmapChart::tip_at(const QPointF& at) const {
  const CellGrid cells = grid();
  const auto cell = cells.cell_at(at);
  if (!cell) {
    return {};
  }
  return setting_text(slices().subjects.across, *cell % cells.columns) + ", " +
         setting_text(slices().subjects.up, *cell / cells.columns) + '\n' +
         (kind_of(*cell) == Kind::invalid ? "no valid config" : group_text(slices().cells[*cell]));
}

void HeatmapChart::click(const QPointF& at) {
  if (const auto cell = grid().cell_at(at); cell && slices().cells[*cell].best) {
    pick(*slices().cells[*cell].best);
  }
}

std::string HeatmapChart::csv() const {
  if (slices().cells.empty()) {
    return {};
  }
  const Knob& across = knob(slices().subjects.across);
  const Knob& up = knob(slices().subjects.up);
  std::string text = csv_text(across.name) + ',' + csv_text(up.name) + ",cell," + group_csv_heading + '\n';
  for (std::size_t cell = 0; cell < slices().cells.size(); ++cell) {
    text += csv_value(across.values[cell % across.values.size()]) + ',' +
            csv_value(up.values[cell / across.values.size()]) + ',' + kind_name(kind_of(cell)) + ',' +
            group_csv(slices().cells[cell]) + '\n';
  }
  return text;
}

} // namespace ridgeline::widgets
