#include "widgets/compare/share_chart.h"

#include "core/base/units.h"
#include "widgets/chart/result_scale.h"
#include "widgets/state/study_facts.h"
#include "widgets/theme/colours.h"
#include "widgets/theme/controls.h"

#include <QPainter>

#include <fmt/core.h>

namespace ridgeline::widgets {
namespace {

QColor standing_colour(std::size_t standing, float opacity = 1) {
  QColor colour = colours().series.at(standing % colours().series.size());
  colour.setAlphaF(opacity);
  return colour;
}

double share_y(double share, const Scale& shares, const QRectF& plot) {
  return plot.bottom() - plot.height() * (share - shares.low) / (shares.high - shares.low);
}

QPolygonF trace(const std::vector<double>& curve, const Scale& shares, const QRectF& plot) {
  QPolygonF line;
  const auto trials = static_cast<double>(curve.size());
  for (std::size_t index = 0; index < curve.size(); ++index) {
    const double x = plot.left() + plot.width() * static_cast<double>(index + 1) / trials;
    if (line.isEmpty() || x >= line.back().x() + 1 || index + 1 == curve.size()) {
      line << QPointF(x, share_y(curve[index], shares, plot));
    }
  }
  return line;
}

} // namespace

Scale share_scale(const Contest& contest, int max_steps) {
  double minimum = 0.95;
  for (std::size_t standing = 0; standing < contest.standings.size(); ++standing) {
    minimum = std::min(minimum, contest.curve(standing).mean.at(contest.trials / 20));
  }
  Scale scale = linear_scale(1 - minimum, max_steps);
  for (double& tick : scale.ticks) {
    tick = std::max(0.0, 1 - tick);
  }
  return {.low = scale.ticks.back(), .high = 1, .ticks = scale.ticks};
}

ShareChart::ShareChart(const Contest& contest) : PaintedChart("Share of the optimum"), contest_(contest) {
  setMinimumSize(360, 200);
}

void ShareChart::set_empty_text(const QString& text) {
  empty_text_ = text;
  update();
}

QString ShareChart::why_empty() const {
  return contest_.standings.empty() ? empty_text_ : QString();
}

QString ShareChart::title() const {
  if (contest_.spaces.empty()) {
    return accessibleName();
  }
  const bool one = contest_.space || contest_.spaces.size() == 1;
  return qs("Share of the optimum on " + (one ? contest_.spaces[contest_.space.value_or(0)] + ", recorded"
                                              : count_of(std::ssize(contest_.spaces), "recorded space")));
}

QString ShareChart::label_of(std::size_t standing) const {
  return qs(fmt::format("{} {:.3f}", contest_.standings[standing].contender.label(),
                        contest_.curve(standing).mean.back()));
}

QRectF ShareChart::plot() const {
  int widest = 0;
  for (std::size_t standing = 0; standing < contest_.standings.size(); ++standing) {
    widest = std::max(widest, QFontMetrics(font_for(Text::subheading)).horizontalAdvance(label_of(standing)));
  }
  return QRectF(rect()).adjusted(48, 36, -std::min(widest, 200) - 20, -42);
}

void ShareChart::paint(QPainter& painter) {
  const QRectF box = plot();
  const Scale shares = share_scale(contest_, std::max(3, static_cast<int>(box.height() / 40)));
  paint_axes(painter, shares);
  painter.save();
  painter.setClipRect(box.adjusted(-4, -4, 4, 0));
  for (std::size_t standing = contest_.standings.size(); standing-- > 0;) {
    QPolygonF low = trace(contest_.curve(standing).low, shares, box);
    std::ranges::reverse(low);
    painter.setPen(Qt::NoPen);
    painter.setBrush(standing_colour(standing, contest_.standings.size() > 3 ? 0.09F : 0.15F));
    painter.drawPolygon(trace(contest_.curve(standing).high, shares, box) + low);
  }
  for (std::size_t standing = contest_.standings.size(); standing-- > 0;) {
    const QPolygonF mean = trace(contest_.curve(standing).mean, shares, box);
    painter.setPen(QPen(standing_colour(standing), 2, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter.drawPolyline(mean);
    painter.setBrush(standing_colour(standing));
    painter.drawEllipse(mean.back(), 1.5, 1.5);
  }
  painter.restore();
  paint_labels(painter, shares);
}

void ShareChart::paint_axes(QPainter& painter, const Scale& shares) const {
  const QRectF box = plot();
  paint_text(painter, {8, 4, width() - 16.0, 16}, Qt::AlignLeft,
             qs("best recorded time ÷ best time found · the mean of " + count_of(contest_.seeds, "seed") +
                (contest_.seeds > 1 ? ", and their middle half" : "")),
             colours().muted);
  for (const double tick : shares.ticks) {
    const double y = std::round(share_y(tick, shares, box));
    painter.fillRect(QRectF(box.left(), y, box.width(), 1), colours().line);
    paint_text(painter, {0, y - 8, box.left() - 10, 16}, Qt::AlignRight,
               QString::number(tick, 'f', shares.high - shares.ticks[1] < 0.009 ? 3 : 2), colours().muted);
  }
  const auto trials = static_cast<double>(contest_.trials);
  for (const double tick : linear_scale(trials, std::max(3, static_cast<int>(box.width() / 72)), 1).ticks) {
    if (tick <= trials) {
      paint_text(painter, {box.left() + box.width() * tick / trials - 40, box.bottom() + 6, 80, 16},
                 Qt::AlignHCenter, tick_number(tick), colours().muted);
    }
  }
  paint_text(painter, {box.left(), box.bottom() + 24, box.width(), 16}, Qt::AlignHCenter, "trials",
             colours().muted);
}

void ShareChart::paint_labels(QPainter& painter, const Scale& shares) const {
  const QRectF box = plot();
  std::vector<double> heights;
  for (std::size_t standing = 0; standing < contest_.standings.size(); ++standing) {
    heights.push_back(share_y(contest_.curve(standing).mean.back(), shares, box));
  }
  heights = spread_labels(heights, 16, box.top() - 8);
  painter.setFont(font_for(Text::subheading));
  for (std::size_t standing = 0; standing < heights.size(); ++standing) {
    paint_text(painter, {box.right() + 12, heights[standing] - 8, width() - box.right() - 14, 16},
               Qt::AlignLeft, label_of(standing), standing_colour(standing));
  }
}

QString ShareChart::tip_at(const QPointF& at) const {
  if (contest_.standings.empty() || !plot().contains(at)) {
    return {};
  }
  const auto trials = static_cast<double>(contest_.trials);
  const std::int64_t trial = std::max(1LL, std::llround(trials * (at.x() - plot().left()) / plot().width()));
  std::string text = "After " + count_of(trial, "trial");
  for (std::size_t standing = 0; standing < contest_.standings.size(); ++standing) {
    text += fmt::format("\n{:.3f}  {}", contest_.curve(standing).mean.at(trial - 1),
                        contest_.standings[standing].contender.label());
  }
  return qs(text);
}

std::string ShareChart::csv() const {
  std::string text = "strategy,trial,mean,lower_quartile,upper_quartile\n";
  for (std::size_t standing = 0; standing < contest_.standings.size(); ++standing) {
    const study::ShareCurve& curve = contest_.curve(standing);
    for (std::size_t index = 0; index < curve.mean.size(); ++index) {
      text += fmt::format("{},{},{:.5f},{:.5f},{:.5f}\n",
                          csv_text(contest_.standings[standing].contender.label()), index + 1,
                          curve.mean[index], curve.low[index], curve.high[index]);
    }
  }
  return text;
}

} // namespace ridgeline::widgets
