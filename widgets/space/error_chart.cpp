#include "widgets/space/error_chart.h"

#include "widgets/chart/trial_text.h"
#include "widgets/state/selection.h"
#include "widgets/theme/colours.h"
#include "widgets/theme/controls.h"

#include <QPainter>
#include <fmt/core.h>

#include <cmath>

namespace ridgeline::widgets {
namespace {

constexpr double dot_radius = 2.5;
constexpr double pick_distance = 8;

} // namespace

ErrorChart::ErrorChart(Survey& survey, Selection& selection)
    : SpaceChart("Speed against error", survey, selection) {
  setAccessibleDescription("Each trial's speed and its relative error. Click a point to pick that trial.");
  connect(&survey, &Survey::sliced, this, &ErrorChart::fit);
}

void ErrorChart::fit() {
  float low = INFINITY;
  float high = 0;
  has_exact_ = false;
  for (const float error : slices().columns->relative_errors) {
    has_exact_ = has_exact_ || error == 0;
    low = error > 0 ? std::min(low, error) : low;
    high = std::max(high, error);
  }
  has_points_ = has_exact_ || high > 0;
  label_width_ = fontMetrics().horizontalAdvance(slices().scale.figure(slices().scale.fastest_s));
  // Whole powers of ten, with one more for the exact results.
  const int first = high > 0 ? static_cast<int>(std::floor(std::log10(low))) - (has_exact_ ? 1 : 0) : -8;
  const int last = high > 0 ? static_cast<int>(std::floor(std::log10(high))) + 1 : -7;
  errors_ = {std::pow(10.0, first), std::pow(10.0, last), true};
  for (int power = first; power <= last; ++power) {
    errors_.ticks.push_back(std::pow(10.0, power));
  }
}

QString ErrorChart::why_empty() const {
  return has_points_ ? QString() : "No trial has a measured error.";
}

QRectF ErrorChart::plot() const {
  return QRectF(rect()).adjusted(label_width_ + 20, 12, -18, -36);
}

double ErrorChart::x_of(double error) const {
  const QRectF box = plot();
  return box.left() +
         box.width() * std::log(std::max(error / errors_.low, 1.0)) / std::log(errors_.high / errors_.low);
}

QPointF ErrorChart::place_of(std::size_t index) const {
  const analysis::Columns& columns = *slices().columns;
  return {x_of(columns.relative_errors[index]),
          plot().bottom() - plot().height() * slices().scale.share_of(columns.time_s[index])};
}

bool ErrorChart::is_kept(std::size_t index) const {
  return slices().columns->relative_errors[index] >= 0 && index < selection_.mask().size() &&
         selection_.passes(index);
}

void ErrorChart::paint_axes(QPainter& painter) const {
  const QRectF box = plot();
  for (const Tick& tick : slices().scale.ticks(std::max(2, static_cast<int>(box.height() / 36)))) {
    const double y = std::round(box.bottom() - box.height() * tick.share);
    painter.fillRect(QRectF(box.left(), y, box.width(), 1), colours().line);
    paint_text(painter, {2, y - 8, box.left() - 10, 16}, Qt::AlignRight, tick.text, colours().muted);
  }
  const std::size_t stride = label_stride(40, box.width() / static_cast<double>(errors_.ticks.size() - 1));
  for (std::size_t i = 0; i < errors_.ticks.size(); i += stride) {
    const QString text =
        i == 0 && has_exact_ ? "exact" : QString("1e%1").arg(std::lround(std::log10(errors_.ticks[i])));
    paint_text(painter, {x_of(errors_.ticks[i]) - 20, box.bottom() + 3, 40, 16}, Qt::AlignHCenter, text,
               colours().muted);
  }
  paint_text(painter, {8, box.bottom() + 20, width() - 16.0, 16}, Qt::AlignHCenter,
             slices().scale.name() + " by relative error", colours().muted);
}

void ErrorChart::paint(QPainter& painter) {
  paint_axes(painter);
  const analysis::Columns& columns = *slices().columns;
  painter.setPen(Qt::NoPen);
  for (const bool kept : {false, true}) {
    QColor colour = kept ? colours().accent : colours().muted;
    colour.setAlphaF(kept ? 0.6F : 0.2F);
    painter.setBrush(colour);
    // One dot for each square of three pixels, so that the cost follows the chart's size.
    std::vector<bool> taken(static_cast<std::size_t>(width() / 3 + 1) * (height() / 3 + 1));
    for (std::size_t index = 0; index < columns.size(); ++index) {
      if (columns.relative_errors[index] < 0 || is_kept(index) != kept) {
        continue;
      }
      const QPointF at = place_of(index);
      const auto square =
          static_cast<std::size_t>(at.y() / 3) * (width() / 3 + 1) + static_cast<std::size_t>(at.x() / 3);
      if (square < taken.size() && !taken[square]) {
        taken[square] = true;
        painter.drawEllipse(at, dot_radius, dot_radius);
      }
    }
  }
  const Trial* picked = selection_.picked();
  if (picked != nullptr && picked->number <= std::ssize(columns.time_s) &&
      columns.relative_errors[picked->number - 1] >= 0) {
    painter.setPen(QPen(colours().text, 1.5));
    painter.setBrush(Qt::NoBrush);
    painter.drawEllipse(place_of(picked->number - 1), 2 * dot_radius, 2 * dot_radius);
  }
}

std::optional<std::size_t> ErrorChart::trial_near(const QPointF& at) const {
  std::pair<double, std::optional<std::size_t>> nearest{pick_distance, std::nullopt};
  for (std::size_t index = 0; index < slices().columns->size(); ++index) {
    if (const double gap = is_kept(index) ? QLineF(at, place_of(index)).length() : pick_distance;
        gap < nearest.first) {
      nearest = {gap, index};
    }
  }
  return nearest.second;
}

QString ErrorChart::tip_at(const QPointF& at) const {
  const auto index = trial_near(at);
  return index ? describe_trial(selection_.study(), selection_.trials()[*index]) +
                     qs("\nerror " + format_error(slices().columns->relative_errors[*index]))
               : QString();
}

void ErrorChart::click(const QPointF& at) {
  if (const auto index = trial_near(at)) {
    pick(*index);
  }
}

std::string ErrorChart::csv() const {
  std::string text = "number,time_s,relative_error\n";
  for (std::size_t index = 0; index < slices().columns->size(); ++index) {
    if (is_kept(index)) {
      const Trial& trial = selection_.trials()[index];
      text += fmt::format("{},{:.6g},{:.3g}\n", trial.number, trial.time_s,
                          slices().columns->relative_errors[index]);
    }
  }
  return text;
}

} // namespace ridgeline::widgets
