#include "widgets/kernel/roofline_chart.h"

#include "core/base/units.h"
#include "widgets/chart/result_scale.h"
#include "widgets/chart/trial_text.h"
#include "widgets/kernel/kernel_state.h"
#include "widgets/state/selection.h"
#include "widgets/state/study_facts.h"
#include "widgets/theme/colours.h"
#include "widgets/theme/controls.h"

#include <fmt/core.h>

#include <QPainter>

#include <algorithm>
#include <unordered_set>

namespace ridgeline::widgets {

RooflineChart::RooflineChart(Selection& selection, const KernelState& state)
    : PaintedChart("Roofline"), selection_(selection), state_(state) {}

void RooflineChart::show_level(const std::string& level) {
  const store::Study& study = selection_.study();
  level_ = level;
  peak_ = study.baseline.peak_gflops.value_or(0);
  const analysis::Explanation* explanation = state_.explanation();
  nominal_peak_ =
      explanation != nullptr && explanation->work_share < 0.95 ? peak_ / explanation->work_share : 0;
  points_.clear();
  for (std::size_t i = 0; i < std::min(state_.traffic().size(), selection_.trials().size()); ++i) {
    const std::vector<analysis::Level>& levels = state_.traffic()[i].levels;
    if (!levels.empty()) {
      const auto found = std::ranges::find(levels, level, &analysis::Level::name);
      const Trial& trial = selection_.trials()[i];
      const double bytes = found == levels.end() ? 0 : found->bytes;
      points_.push_back({trial.number, bytes > 0 ? study.flops.value_or(0) / bytes : HUGE_VAL,
                         study.gflops(trial.time_s).value_or(0), selection_.passes(i)});
    }
  }
  fit_scales();
  update();
}

void RooflineChart::fit_scales() {
  std::vector<double> xs;
  std::vector<double> ys;
  for (const Point& point : points_) {
    xs.push_back(point.intensity);
    ys.push_back(point.gflops);
  }
  std::erase(xs, HUGE_VAL);
  if (peak_ > 0) {
    ys.insert(ys.end(), {peak_ / 8, peak_, std::max(peak_, nominal_peak_)});
    // Each roof's corner, and some of its slope.
    for (const analysis::Ceiling& ceiling : state_.ceilings().levels) {
      const double corner = peak_ * 1e9 / ceiling.bytes_per_s;
      xs.insert(xs.end(), {corner / 3, corner * 3});
    }
  }
  const auto fit = [](const std::vector<double>& values, double over, int steps) {
    const auto [low, high] = std::ranges::minmax(values.empty() ? std::vector{1.0} : values);
    Scale scale = log_scale(low / 1.3, high * over, steps);
    scale.low = low / 1.3;
    scale.high = high * over;
    std::erase_if(scale.ticks, [&](double tick) { return tick < scale.low || tick > scale.high; });
    return scale;
  };
  x_ = fit(xs, 1.3, 8);
  y_ = fit(ys, 1.15, 7);
}

QString RooflineChart::title() const {
  return qs("Roofline of " + selection_.study().title + ", at " + level_);
}

QString RooflineChart::why_empty() const {
  const store::Study& study = selection_.study();
  return !points_.empty()                                       ? ""
         : state_.static_analysis() == nullptr || state_.busy() ? " "
         : has_source(study) ? "A roofline needs the kernel's “flops” and “bytes” lines."
                             : "This study's FLOPs or bytes are not known.";
}

QRectF RooflineChart::plot() const {
  return QRectF(rect()).adjusted(46, 22, -14, -36);
}

QPointF RooflineChart::place(double intensity, double gflops) const {
  const auto share = [](const Scale& scale, double value) {
    return std::min(std::log(value / scale.low) / std::log(scale.high / scale.low), 1.0);
  };
  const QRectF box = plot();
  return {box.left() + box.width() * share(x_, intensity), box.bottom() - box.height() * share(y_, gflops)};
}

std::optional<QPointF> RooflineChart::place_of(std::int64_t trial) const {
  const auto found = std::ranges::find(points_, trial, &Point::trial);
  return found == points_.end() ? std::nullopt : std::optional(place(found->intensity, found->gflops));
}

void RooflineChart::paint_axes(QPainter& painter) const {
  const QRectF box = plot();
  paint_text(painter, {8, 2, 60, 16}, Qt::AlignLeft, "GFLOPS", colours().muted);
  for (const double tick : y_.ticks) {
    const double y = std::round(place(x_.low, tick).y()) + 0.5;
    painter.setPen(QPen(colours().line, 1));
    painter.drawLine(QPointF(box.left(), y), QPointF(box.right(), y));
    paint_text(painter, {0, y - 8, 40, 16}, Qt::AlignRight, tick_number(tick), colours().muted);
  }
  for (const double tick : x_.ticks) {
    const double x = std::round(place(tick, y_.low).x()) + 0.5;
    painter.setPen(QPen(colours().line, 1));
    painter.drawLine(QPointF(x, box.top()), QPointF(x, box.bottom()));
    paint_text(painter, {x - 30, box.bottom() + 3, 60, 16}, Qt::AlignHCenter, tick_number(tick),
               colours().muted);
  }
  paint_text(painter, {0, box.bottom() + 19, box.right(), 16}, Qt::AlignRight,
             qs("FLOPs a byte of " + level_ + ", estimated"), colours().muted);
}

void RooflineChart::paint_roofs(QPainter& painter) const {
  const double top = peak_ > 0 ? peak_ : y_.high;
  double flat_from = x_.high;
  std::optional<QPointF> last_label;
  for (const analysis::Ceiling& ceiling : state_.ceilings().levels) {
    const double rate = ceiling.bytes_per_s * 1e-9;
    const double first = std::max(x_.low, y_.low / rate);
    const double last = std::min(x_.high, top / rate);
    if (first >= last) {
      continue;
    }
    flat_from = std::min(flat_from, last);
    const bool chosen = ceiling.level == level_;
    const QLineF slope(place(first, first * rate), place(last, last * rate));
    painter.setPen(chosen ? QPen(colours().text, 1.6)
                          : QPen(blend(colours().panel, colours().muted, 0.6F), 1));
    painter.drawLine(slope);
    QString label = qs(ceiling.level + " " + format_number(ceiling.bytes_per_s * 0x1p-30) + " GiB/s");
    if (!chosen || fontMetrics().horizontalAdvance(label) + 60 > slope.length()) {
      label = qs(ceiling.level);
    }
    // Where two slopes start close together, the second's label goes further along.
    QPointF start = slope.p1();
    if (last_label && QLineF(*last_label, start).length() < 20) {
      start = slope.pointAt(std::min(0.6, 24 / slope.length()));
    }
    last_label = start;
    painter.save();
    painter.translate(start);
    painter.rotate(-slope.angle());
    paint_text(painter, {12, -15, 200, 14}, Qt::AlignLeft, label, chosen ? colours().text : colours().muted);
    painter.restore();
  }
  // The points count the plain formula's work, so an algorithm that does less has a higher roof.
  if (nominal_peak_ > 0) {
    const QLineF flat(place(x_.low, nominal_peak_), place(x_.high, nominal_peak_));
    painter.setPen(QPen(colours().muted, 1, Qt::DashLine));
    painter.drawLine(flat);
    paint_text(painter, {flat.x1() + 40, flat.y1() - 17, 220, 16}, Qt::AlignLeft,
               qs("this algorithm's peak " + format_number(nominal_peak_)), colours().muted);
  }
  if (peak_ > 0) {
    const QLineF flat(place(state_.ceilings().levels.empty() ? x_.low : flat_from, peak_),
                      place(x_.high, peak_));
    painter.setPen(QPen(colours().text, 1.6));
    painter.drawLine(flat);
    // Points that pass the line do so on the right.
    const bool is_passed = nominal_peak_ > 0;
    paint_text(painter, {is_passed ? flat.x1() : flat.x2() - 160, flat.y2() - 17, 160, 16},
               is_passed ? Qt::AlignLeft : Qt::AlignRight, qs("measured peak " + format_number(peak_)),
               colours().muted);
  }
}

void RooflineChart::paint(QPainter& painter) {
  paint_axes(painter);
  paint_roofs(painter);
  painter.setPen(Qt::NoPen);
  for (const bool passes : {false, true}) {
    QColor colour = passes ? colours().accent : colours().muted;
    colour.setAlphaF(passes ? 0.6F : 0.2F);
    painter.setBrush(colour);
    // One point in a pixel is enough, which bounds the cost of a long study.
    std::unordered_set<int> taken;
    for (const Point& point : points_) {
      const QPointF at = place(point.intensity, point.gflops);
      if (point.passes == passes && taken.insert(qRound(at.y()) * width() + qRound(at.x())).second) {
        painter.drawEllipse(at, 2.5, 2.5);
      }
    }
  }
  const store::Study& study = selection_.study();
  if (const auto at = study.best ? place_of(study.best->trial) : std::nullopt) {
    painter.setBrush(colours().good);
    painter.drawEllipse(*at, 3.5, 3.5);
  }
  if (const auto at = selection_.picked() != nullptr ? place_of(selection_.picked()->number) : std::nullopt) {
    painter.setPen(QPen(colours().text, 1.8));
    painter.setBrush(Qt::NoBrush);
    painter.drawEllipse(*at, 6.5, 6.5);
  }
}

const RooflineChart::Point* RooflineChart::nearest(const QPointF& at) const {
  const Point* found = nullptr;
  double minimum = 12;
  for (const Point& point : points_) {
    const double distance = QLineF(at, place(point.intensity, point.gflops)).length();
    if (point.passes && distance < minimum) {
      minimum = distance;
      found = &point;
    }
  }
  return found;
}

QString RooflineChart::tip_at(const QPointF& at) const {
  const Point* point = nearest(at);
  const Trial* trial = point != nullptr ? selection_.trial(point->trial) : nullptr;
  if (trial == nullptr) {
    return {};
  }
  return describe_trial(selection_.study(), *trial) +
         qs(std::isinf(point->intensity)
                ? "\nIt needs nothing from " + level_
                : fmt::format("\nAbout {} FLOPs a byte of {}", format_number(point->intensity), level_));
}

void RooflineChart::click(const QPointF& at) {
  const Point* point = nearest(at);
  selection_.pick(point != nullptr ? point->trial : 0);
}

std::string RooflineChart::csv() const {
  std::string text = "number,level,estimated_flops_per_byte,gflops\n";
  for (const Point& point : points_) {
    if (point.passes) {
      text += fmt::format("{},{},{},{:.6g}\n", point.trial, level_,
                          std::isinf(point.intensity) ? "" : fmt::format("{:.6g}", point.intensity),
                          point.gflops);
    }
  }
  return text;
}

} // namespace ridgeline::widgets
