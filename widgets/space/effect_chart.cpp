#include "widgets/space/effect_chart.h"

#include "widgets/chart/trial_text.h"
#include "widgets/theme/colours.h"
#include "widgets/theme/controls.h"

#include <QPainter>

namespace ridgeline::widgets {
namespace {

// The box spans the middle half of the trials, and its bar is their median.
void paint_spread(QPainter& painter, const QRectF& box, double median_y) {
  painter.fillRect(box, blend(colours().panel, colours().accent, 0.35F));
  painter.fillRect(QRectF(box.left(), median_y - 1, box.width(), 2), colours().accent);
}

void paint_best_dot(QPainter& painter, const QPointF& at) {
  painter.setPen(Qt::NoPen);
  painter.setBrush(colours().good);
  painter.drawEllipse(at, 2.6, 2.6);
}

} // namespace

EffectChart::EffectChart(Survey& survey, Selection& selection)
    : SpaceChart("Knob effect", survey, selection) {
  setAccessibleDescription("The best and median result for each value of one knob.");
}

QString EffectChart::title() const {
  return slices().effect.empty() ? accessibleName()
                                 : "Effect of " + qs(knob(slices().subjects.effect).name) + " on " +
                                       result_name(selection_.study());
}

double EffectChart::min_share() const {
  double minimum = 0.96;
  for (const analysis::Group& group : slices().effect) {
    minimum = group.ok > 0 ? std::min(minimum, slices().scale.share_of(group.upper_quartile_s)) : minimum;
  }
  return minimum < 0.35 ? 0 : minimum - (1 - minimum) / 5;
}

std::vector<Tick> EffectChart::ticks() const {
  return selection_.study().ok > 0 ? slices().scale.ticks(std::max(2, (height() - 46) / 28), min_share())
                                   : std::vector<Tick>();
}

CellGrid EffectChart::grid() const {
  int left = 0;
  for (const Tick& tick : ticks()) {
    left = std::max(left, fontMetrics().horizontalAdvance(tick.text));
  }
  return {.box = QRectF(rect()).adjusted(left + 14, 9, -6, -37), .columns = slices().effect.size()};
}

void EffectChart::paint(QPainter& painter) {
  const CellGrid columns = grid();
  const QRectF& plot = columns.box;
  const auto y_at = [&plot, minimum = min_share()](double share) {
    return plot.bottom() - std::clamp((share - minimum) / (1 - minimum), 0.0, 1.0) * plot.height();
  };
  const auto y_of = [&](double time_s) { return y_at(slices().scale.share_of(time_s)); };
  for (const Tick& tick : ticks()) {
    const double y = std::round(y_at(tick.share));
    painter.fillRect(QRectF(plot.left(), y, plot.width(), 1), colours().line);
    paint_text(painter, {8, y - 8, plot.left() - 14, 16}, Qt::AlignRight, tick.text, colours().muted);
  }
  const double half = std::clamp(0.3 * plot.width() / static_cast<double>(columns.columns), 0.5, 10.0);
  for (std::size_t value = 0; value < columns.columns; ++value) {
    if (const analysis::Group& group = slices().effect[value]; group.ok > 0) {
      const double x = columns.cell(value).center().x();
      painter.setPen(QPen(blend(colours().panel, colours().muted, 0.4F), 1));
      painter.drawLine(QPointF(x, y_of(group.best_s)), QPointF(x, y_of(group.lower_quartile_s)));
      paint_spread(
          painter,
          {QPointF(x - half, y_of(group.lower_quartile_s)), QPointF(x + half, y_of(group.upper_quartile_s))},
          y_of(group.median_s));
      paint_best_dot(painter, {x, y_of(group.best_s)});
    }
  }
  if (const Trial* picked = selection_.picked(); picked != nullptr && picked->status == Status::ok &&
                                                 slices().scale.share_of(picked->cost()) >= min_share()) {
    painter.setPen(QPen(colours().text, 1.8));
    painter.setBrush(Qt::NoBrush);
    painter.drawEllipse(
        QPointF(columns.cell(picked->config[slices().subjects.effect]).center().x(), y_of(picked->cost())),
        5.5, 5.5);
  }
  paint_values(painter, slices().subjects.effect, {plot.left(), plot.bottom() + 3, plot.width(), 16});
  paint_key(painter);
}

void EffectChart::paint_key(QPainter& painter) const {
  const QRectF row(8, height() - 17, width() - 14, 17);
  const double y = row.center().y();
  paint_best_dot(painter, {11, y});
  paint_text(painter, row.adjusted(10, 0, 0, 0), Qt::AlignLeft, "best", colours().muted);
  paint_spread(painter, {52, y - 5, 8, 10}, y);
  paint_text(painter, row.adjusted(56, 0, 0, 0), Qt::AlignLeft, "median", colours().muted);
  paint_text(painter, row.adjusted(104, 0, 0, 0), Qt::AlignRight, slices().scale.name(), colours().muted);
}

QString EffectChart::tip_at(const QPointF& at) const {
  const auto value = grid().cell_at({at.x(), grid().box.center().y()});
  return value ? setting_text(slices().subjects.effect, *value) + '\n' + group_text(slices().effect[*value])
               : QString();
}

void EffectChart::click(const QPointF& at) {
  if (const auto value = grid().cell_at({at.x(), grid().box.center().y()});
      value && slices().effect[*value].best) {
    pick(*slices().effect[*value].best);
  }
}

std::string EffectChart::csv() const {
  if (slices().effect.empty()) {
    return {};
  }
  const Knob& own = knob(slices().subjects.effect);
  std::string text = csv_text(own.name) + ',' + group_csv_heading + '\n';
  for (std::size_t value = 0; value < own.values.size(); ++value) {
    text += csv_value(own.values[value]) + ',' + group_csv(slices().effect[value]) + '\n';
  }
  return text;
}

} // namespace ridgeline::widgets
