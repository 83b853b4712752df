#include "widgets/network/latency_chart.h"

#include "core/base/units.h"
#include "widgets/state/selection.h"
#include "widgets/state/study_facts.h"
#include "widgets/theme/colours.h"
#include "widgets/theme/controls.h"

#include <QPainter>

#include <fmt/core.h>

namespace ridgeline::widgets {
namespace {

constexpr double labels_width = 84;
// A rival that is slower than this many times the slowest trial would flatten the curve, and is left out.
constexpr double farthest_rival = 2;

double clock_step_s(double span_s, double max_steps) {
  for (const double step_s : {1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800}) {
    if (span_s / step_s <= max_steps) {
      return step_s;
    }
  }
  return 3600 * std::ceil(span_s / 3600 / max_steps);
}

} // namespace

LatencyChart::LatencyChart(const Selection& selection, const Breakdown& breakdown)
    : PaintedChart("Latency"), selection_(selection), breakdown_(breakdown) {
  setAccessibleDescription("The network's time from end to end, against the time spent tuning it.");
}

QString LatencyChart::title() const {
  return breakdown_.layer_report.is_estimated ? "Estimated latency, over tuning time"
                                              : "Latency, over tuning time";
}

QString LatencyChart::why_empty() const {
  return !selection_.trials().empty() ? ""
         : !breakdown_.layer_report.unsupported.empty()
             ? "The whole cannot run, so only its layers are timed."
         : !is_live(selection_.study().state)   ? "The whole has not been timed. Add budget to go on."
         : breakdown_.layer_report.is_estimated ? "The first estimate comes once every layer has a time."
                                                : "The first time comes once every layer is built.";
}

TimeAxis LatencyChart::axis() const {
  const double slowest_s = std::ranges::max(selection_.trials(), {}, &Trial::time_s).time_s;
  double longest_s = slowest_s;
  for (const auto& [name, time_s] : breakdown_.layer_report.alternatives_s) {
    longest_s = std::max(longest_s, time_s < farthest_rival * slowest_s ? time_s : 0);
  }
  return {*this, longest_s, labels_width};
}

// A running study's axis reaches to its limit, and so holds still.
double LatencyChart::span_s() const {
  const store::Study& study = selection_.study();
  return std::max({study.wall_s, is_live(study.state) ? study.budget.time_s.value_or(0) : 0, 1.0});
}

double LatencyChart::x_of(const QRectF& plot, double wall_s) const {
  return plot.left() + plot.width() * wall_s / span_s();
}

void LatencyChart::paint_clock(QPainter& painter, const QRectF& plot) const {
  const double step_s = clock_step_s(span_s(), std::max(2.0, plot.width() / 56));
  for (int tick = 0; tick * step_s <= span_s(); ++tick) {
    paint_text(painter, {x_of(plot, tick * step_s) - 32, plot.bottom() + 4, 64, 16}, Qt::AlignHCenter,
               qs(format_clock(tick * step_s)), colours().muted);
  }
}

// Also labels the curve itself, since the labels must keep clear of each other.
void LatencyChart::paint_rivals(QPainter& painter, const TimeAxis& up) const {
  std::multimap<double, std::string> labels{{up.y_of(selection_.trials().back().time_s), ""}};
  for (const auto& [name, time_s] : breakdown_.layer_report.alternatives_s) {
    if (time_s <= up.scale.high) {
      const double y = std::round(up.y_of(time_s)) + 0.5;
      painter.setPen(QPen(name == "untuned" ? colours().bad : colours().muted, 1, Qt::DashLine));
      painter.drawLine(QPointF(up.plot.left(), y), QPointF(up.plot.right(), y));
      labels.emplace(y, name);
    }
  }
  std::vector<double> places(labels.size());
  std::ranges::transform(labels, places.begin(), [](const auto& label) { return label.first; });
  places = spread_labels(places, 14, 8);
  for (std::size_t i = 0; const auto& [y, name] : labels) {
    paint_text(painter, {up.plot.right() + 8, places[i++] - 8, labels_width - 8, 16}, Qt::AlignLeft,
               qs(name.empty()        ? format_time(selection_.trials().back().time_s)
                  : name == "untuned" ? name
                                      : "all " + name),
               name.empty()        ? colours().accent
               : name == "untuned" ? colours().bad
                                   : colours().muted);
  }
}

void LatencyChart::paint(QPainter& painter) {
  const TimeAxis up = axis();
  up.paint(painter);
  paint_clock(painter, up.plot);
  paint_rivals(painter, up);
  QPolygonF line;
  painter.setPen(Qt::NoPen);
  painter.setBrush(colours().accent);
  for (const Trial& trial : selection_.trials()) {
    const QPointF at(x_of(up.plot, trial.wall_s), up.y_of(trial.time_s));
    line << QPointF(at.x(), line.isEmpty() ? at.y() : line.back().y()) << at;
    painter.drawEllipse(at, 3, 3);
  }
  painter.setPen(QPen(colours().accent, 2));
  painter.drawPolyline(line << QPointF(x_of(up.plot, selection_.study().wall_s), line.back().y()));
}

QString LatencyChart::tip_at(const QPointF& at) const {
  const QRectF plot = axis().plot;
  if (!plot.contains(at)) {
    return {};
  }
  const Trial& trial = *std::ranges::min_element(
      selection_.trials(), {}, [&](const Trial& each) { return std::abs(x_of(plot, each.wall_s) - at.x()); });
  const auto untuned = trial.metrics.find("untuned_layers");
  return qs(format_time(trial.time_s) + " after " + format_clock(trial.wall_s) +
            (untuned == trial.metrics.end()
                 ? ""
                 : "\n" + count_of(std::llround(untuned->second), "untuned layer")));
}

std::string LatencyChart::csv() const {
  std::string text =
      breakdown_.layer_report.is_estimated ? "wall_s,estimated_time_s,ci_s\n" : "wall_s,time_s,ci_s\n";
  for (const Trial& trial : selection_.trials()) {
    text += fmt::format("{:.6g},{:.6g},{:.6g}\n", trial.wall_s, trial.time_s, trial.ci_s);
  }
  return text;
}

} // namespace ridgeline::widgets
