#include "widgets/live/live_chart.h"

#include "core/base/units.h"
#include "widgets/chart/result_scale.h"
#include "widgets/chart/trial_text.h"
#include "widgets/live/points_item.h"
#include "widgets/state/selection.h"
#include "widgets/state/study_facts.h"
#include "widgets/theme/colours.h"
#include "widgets/theme/controls.h"

#include <QCategoryAxis>
#include <QGraphicsLayout>
#include <QLineSeries>
#include <QMouseEvent>

#include <fmt/core.h>

namespace ridgeline::widgets {
namespace {

// Room for the ticks' labels, the axes' names and the lines' labels.
constexpr QMargins plot_margins(52, 30, 104, 40);
// Qt Charts keeps its grid at 2 and its series at 4.
constexpr double points_height = 3.5;
// A roof that is further than this over the best would squash the trials, and is left to the headline.
constexpr double farthest_roof = 2.5;

// A category axis takes any labels at any places, so one kind of axis serves linear and logarithmic scales.
void show_scale(QCategoryAxis& axis, const Scale& scale, QString (*label)(double)) {
  for (const QString& old : axis.categoriesLabels()) {
    axis.remove(old);
  }
  const double low = scale.place(scale.low);
  const double high = scale.place(scale.high);
  // Without the slack, rounding can hide the ticks at the ends.
  const double slack = (high - low) * 1e-6;
  axis.setRange(low - slack, high + slack);
  axis.setStartValue(2 * low - high);
  for (const double tick : scale.ticks) {
    axis.append(label(tick), scale.place(tick));
  }
}

std::array<QColor, 4> line_colours() {
  return {colours().muted, colours().vendor, colours().accent, colours().good};
}

// Leaves out the colours that the study on show has.
QColor other_colour(std::size_t index) {
  constexpr std::array<std::size_t, 4> free{1, 2, 5, 6};
  return colours().series.at(free.at(index % free.size()));
}

void paint_ring(QPainter& painter, const QPointF& at, const QColor& colour) {
  painter.setPen(QPen(colour, 1.8));
  painter.setBrush(Qt::NoBrush);
  painter.drawEllipse(at, 6, 6);
}

} // namespace

LiveChart::LiveChart(Selection& selection)
    : selection_(selection), x_axis_(new QCategoryAxis), y_axis_(new QCategoryAxis),
      points_(new PointsItem(selection, curve_, places_)) {
  setAccessibleName("Live chart");
  setAccessibleDescription("The speed of each trial. The arrow keys step through the trials.");
  setRenderHint(QPainter::Antialiasing);
  setMouseTracking(true);
  setAcceptDrops(false);
  setMinimumSize(360, 170);
  chart()->legend()->hide();
  chart()->layout()->setContentsMargins(0, 0, 0, 0);
  chart()->setMargins({});
  chart()->setBackgroundVisible(false);
  chart()->addAxis(x_axis_, Qt::AlignBottom);
  chart()->addAxis(y_axis_, Qt::AlignLeft);
  for (QCategoryAxis* axis : {x_axis_, y_axis_}) {
    axis->setLabelsPosition(QCategoryAxis::AxisLabelsPositionOnValue);
    axis->setTruncateLabels(false);
    axis->setLineVisible(false);
    axis->setLabelsFont(font_for(Text::caption));
  }
  x_axis_->setGridLineVisible(false);
  for (Line& line : lines_) {
    line.series = new QLineSeries;
    chart()->addSeries(line.series);
    line.series->attachAxis(x_axis_);
    line.series->attachAxis(y_axis_);
  }
  points_->setParentItem(chart());
  points_->setZValue(points_height);
  restyle();

  connect(&selection, &Selection::replaced, this, &LiveChart::rebuild);
  connect(&selection, &Selection::revised, this, &LiveChart::rebuild);
  connect(&selection, &Selection::extended, this, &LiveChart::catch_up);
  connect(&selection, &Selection::filter_changed, this, [this] { points_->redraw(viewport()->rect()); });
  connect(&selection, &Selection::pick_changed, this, [this] { viewport()->update(); });
  rebuild();
}

void LiveChart::set_along(Along along) {
  curve_.along = along;
  rebuild();
}

void LiveChart::set_logarithmic(bool logarithmic) {
  logarithmic_ = logarithmic;
  catch_up();
}

void LiveChart::set_overlays(const std::vector<Overlay>& overlays) {
  overlays_ = overlays;
  trace_overlays();
  catch_up();
  viewport()->update();
}

void LiveChart::trace_overlays() {
  others_.clear();
  for (const Overlay& overlay : overlays_) {
    if (can_overlay(selection_.study(), overlay.study) && !overlay.records.empty()) {
      others_.push_back({qs(short_name(overlay.study)) +
                             (overlay.study.recorded && !selection_.study().recorded ? ", recorded" : ""),
                         overlay_steps(selection_.study(), overlay, curve_.along)});
    }
  }
}

void LiveChart::set_empty_text(const QString& text) {
  if (std::exchange(empty_text_, text) != text && places_.empty()) {
    viewport()->update();
  }
}

void LiveChart::restyle() {
  setBackgroundBrush(colours().panel);
  for (QCategoryAxis* axis : {x_axis_, y_axis_}) {
    axis->setLabelsColor(colours().muted);
    axis->setGridLinePen(QPen(colours().line, 1));
  }
  for (const LineIndex index : {roof_line, vendor_line, start_line}) {
    QPen pen(line_colours()[index], 1.2);
    pen.setDashPattern({4, 4});
    lines_[index].series->setPen(pen);
  }
  lines_[best_line].series->setPen(QPen(colours().good, 2, Qt::SolidLine, Qt::FlatCap, Qt::MiterJoin));
  points_->redraw(viewport()->rect());
}

void LiveChart::rebuild() {
  curve_ = {.along = curve_.along};
  hovered_.reset();
  trace_overlays();
  // Forces new axes, whose units may have changed.
  x_ = y_ = {};
  catch_up();
}

void LiveChart::catch_up() {
  const store::Study& study = selection_.study();
  const auto counts = curve_.counts;
  curve_.extend(study, selection_.trials());

  const Gauge gauge = Gauge::of(study);
  const double best = curve_.records.empty() ? 0 : curve_.points[curve_.records.back()].y();
  const std::optional<analysis::Roof>& roof = selection_.roof();
  const bool shows_roof =
      roof && gauge.timed && (!study.best || roof->time_s * farthest_roof > study.best->time_s);
  const bool shows_vendor = gauge.timed && study.vendor_ratio();
  const Trial* start = curve_.records.size() > 1 ? selection_.start() : nullptr;
  const std::array values{shows_roof ? gauge.figure(roof->time_s) : 0,
                          shows_vendor ? gauge.figure(study.baseline.vendor_time_s.value_or(0)) : 0,
                          start != nullptr ? gauge.figure(start->cost()) : 0, best};
  const std::array<QString, 4> names{qs(roof ? roof->name : ""), qs(study.baseline.vendor), "start", "best"};
  bool lines_moved = false;
  for (std::size_t i = 0; i < lines_.size(); ++i) {
    const auto value = values[i] > 0 ? std::optional(values[i]) : std::nullopt;
    lines_moved |= std::exchange(lines_[i].value, value) != value;
    lines_[i].name = names[i];
  }

  // Most turns add a few dots and move nothing, and then only their patch is repainted.
  const bool axes_moved = fit_axes();
  if (axes_moved) {
    places_.clear();
    hover(std::nullopt);
  }
  place_points(curve_, x_, y_, plot_, places_);
  if (axes_moved || lines_moved) {
    fit_lines();
    viewport()->update();
  }
  if (axes_moved) {
    points_->redraw(viewport()->rect());
  } else {
    points_->draw_added();
  }
  if (!std::equal(counts.begin() + 1, counts.end(), curve_.counts.begin() + 1)) {
    viewport()->update();
  }
}

bool LiveChart::fit_axes() {
  const store::Study& study = selection_.study();
  QRect plot = viewport()->rect() - plot_margins;
  const bool by_trial = curve_.along == Along::trial;

  double end = std::max(by_trial ? static_cast<double>(study.trials) : study.wall_s,
                        curve_.points.empty() ? 0 : curve_.points.back().x());
  for (const OtherLine& other : others_) {
    end = std::max(end, other.corners.back().x());
  }
  const bool grows = is_active(study) || curve_.points.empty();
  if (grows) {
    // Room ahead keeps the axis from moving at every turn.
    const double budget =
        by_trial ? static_cast<double>(study.budget.trials.value_or(0)) : study.budget.time_s.value_or(0);
    end = std::max({end * 1.05, by_trial ? 20.0 : 5.0, budget < 20 * end ? budget : 0});
    end = budget >= end / 1.05 ? std::min(end, budget) : end;
  }
  Scale x = linear_scale(end, std::max(plot.width() / 72, 3), by_trial ? 1 : 0);
  if (!grows && end > 0) {
    x.high = end;
    std::erase_if(x.ticks, [end](double tick) { return tick > end * (1 + 1e-9); });
  }

  double minimum = curve_.minimum;
  double maximum = curve_.maximum;
  for (const Line& line : lines_) {
    if (line.value) {
      minimum = minimum > 0 ? std::min(minimum, *line.value) : *line.value;
      maximum = std::max(maximum, *line.value);
    }
  }
  for (const OtherLine& other : others_) {
    const auto [low, high] = std::minmax({other.corners.front().y(), other.corners.back().y()});
    minimum = minimum > 0 ? std::min(minimum, low) : low;
    maximum = std::max(maximum, high);
    plot.setRight(std::min(plot.right(), width() - 24 - fontMetrics().horizontalAdvance(other.name)));
  }
  const int y_steps = std::max(plot.height() / 32, 3);
  Scale y = logarithmic_ ? log_scale(minimum * 0.9, maximum * 1.02, y_steps)
                         : linear_scale(maximum * 1.02, y_steps);
  // A whole step of empty chart over the top line would squash the rest.
  if (maximum > 0 && y.high > maximum * 1.15 && y.ticks.size() > 2) {
    y.ticks.pop_back();
    y.high = linear_scale(maximum * 1.04, 40).high;
  }

  const auto y_label = Gauge::of(study).is_time() ? tick_time : tick_number;
  const QFontMetrics metrics(y_axis_->labelsFont());
  for (const double tick : y.ticks) {
    plot.setLeft(std::max(plot.left(), metrics.horizontalAdvance(y_label(tick)) + 16));
  }

  const bool moved = x != x_ || y != y_ || plot != plot_;
  const bool is_resized = std::exchange(plot_, plot) != plot && plot.isValid();
  if (is_resized) {
    chart()->setPlotArea(plot);
  }
  // Qt Charts leaves the axes where they were when only the plot area changes.
  if (std::exchange(x_, x) != x || is_resized) {
    show_scale(*x_axis_, x, tick_number);
  }
  if (std::exchange(y_, y) != y || is_resized) {
    show_scale(*y_axis_, y, y_label);
  }
  const bool blank = maximum == 0 && curve_.points.empty();
  x_axis_->setVisible(!blank);
  y_axis_->setVisible(maximum > 0);
  return moved;
}

void LiveChart::fit_lines() {
  for (const LineIndex index : {roof_line, vendor_line, start_line}) {
    QList<QPointF> ends;
    if (const auto& value = lines_[index].value) {
      ends = {{x_.low, y_.place(*value)}, {x_.high, y_.place(*value)}};
    }
    lines_[index].series->replace(ends);
  }
  QList<QPointF> corners;
  for (const QPointF& corner : curve_.steps(x_.high)) {
    corners.emplace_back(corner.x(), y_.place(corner.y()));
  }
  lines_[best_line].series->replace(corners);
}

QString LiveChart::value_text(double value) const {
  return qs(Gauge::of(selection_.study()).text(value));
}

void LiveChart::drawForeground(QPainter* painter, const QRectF&) {
  painter->setFont(font_for(Text::caption));
  if (places_.empty()) {
    painter->setFont(font_for(Text::body));
    painter->setPen(colours().muted);
    painter->drawText(viewport()->rect().adjusted(48, 0, -48, 0), Qt::AlignCenter | Qt::TextWordWrap,
                      empty_text_);
    painter->setFont(font_for(Text::caption));
  }
  if (x_axis_->isVisible()) {
    paint_titles(*painter);
  }
  paint_other_lines(*painter);
  if (const Trial* picked = selection_.picked()) {
    const auto& trials = selection_.trials();
    const auto index = std::ranges::lower_bound(trials, picked->number, {}, &Trial::number) - trials.begin();
    if (index < std::ssize(places_)) {
      paint_ring(*painter, places_[index], colours().text);
    }
  }
  paint_line_labels(*painter);
  paint_hover(*painter);
}

void LiveChart::paint_titles(QPainter& painter) const {
  painter.setPen(colours().muted);
  painter.drawText(QPointF(8, 16), result_name(selection_.study()));
  painter.drawText(QRectF(plot_.left(), plot_.bottom() + 24, plot_.width(), 16), Qt::AlignCenter,
                   curve_.along == Along::trial  ? "trial"
                   : selection_.study().recorded ? "recorded wall time, seconds"
                                                 : "wall time, seconds");

  // The key to the failures' marks, for the kinds that there are.
  double left = painter.fontMetrics().horizontalAdvance(result_name(selection_.study())) + 36;
  for (const Status status : all_statuses) {
    if (const auto count = curve_.counts.at(static_cast<std::size_t>(status));
        count > 0 && status != Status::ok) {
      const QString text = qs(format_count(count) + " " + to_string(status));
      paint_failure_mark(painter, status, {left, 12}, colours().bad);
      painter.setPen(colours().muted);
      painter.drawText(QPointF(left + 9, 16), text);
      left += painter.fontMetrics().horizontalAdvance(text) + 26;
    }
  }
}

std::vector<LiveChart::Label> LiveChart::labels() const {
  std::vector<Label> all;
  for (std::size_t i = 0; i < lines_.size(); ++i) {
    if (const auto value = lines_[i].value) {
      const QString name =
          i == best_line && !others_.empty() ? qs(short_name(selection_.study())) : lines_[i].name;
      all.push_back({name + ' ' + value_text(*value), line_colours()[i], *value});
    }
  }
  for (std::size_t i = 0; i < others_.size(); ++i) {
    all.push_back({others_[i].name, other_colour(i), others_[i].corners.back().y()});
  }
  return all;
}

QStringList LiveChart::line_labels() const {
  QStringList texts;
  std::ranges::transform(labels(), std::back_inserter(texts), &Label::text);
  return texts;
}

void LiveChart::paint_other_lines(QPainter& painter) const {
  for (std::size_t i = 0; i < others_.size(); ++i) {
    QPolygonF line;
    for (const QPointF& corner : others_[i].corners) {
      line << QPointF(plot_.left() + plot_.width() * corner.x() / x_.high,
                      y_on_screen(corner.y(), y_, plot_));
    }
    painter.setPen(QPen(other_colour(i), 1.6, Qt::SolidLine, Qt::FlatCap, Qt::MiterJoin));
    painter.drawPolyline(line);
    // Dots lead from where the study ended to its label.
    painter.setPen(QPen(other_colour(i), 1, Qt::DotLine));
    painter.drawLine(line.back(), QPointF(plot_.right(), line.back().y()));
  }
}

void LiveChart::paint_line_labels(QPainter& painter) const {
  const std::vector<Label> all = labels();
  // Spread upwards from the foot of the plot, under which are the ticks' labels.
  std::vector<double> heights(all.size());
  std::ranges::transform(all, heights.begin(),
                         [this](const Label& label) { return -y_on_screen(label.value, y_, plot_); });
  heights = spread_labels(heights, 15, -plot_.bottom());
  const double overflow = all.empty() ? 0 : std::max(0.0, std::ranges::max(heights) + 8);
  QFont font = font_for(Text::section);
  font.setCapitalization(QFont::MixedCase);
  painter.setFont(font);
  for (std::size_t i = 0; i < all.size(); ++i) {
    painter.setPen(all[i].colour);
    painter.drawText(QRectF(plot_.right() + 10, overflow - heights[i] - 8, width() - plot_.right() - 10, 16),
                     Qt::AlignVCenter | Qt::TextSingleLine, all[i].text);
  }
}

void LiveChart::paint_hover(QPainter& painter) const {
  if (!hovered_) {
    return;
  }
  const Trial& trial = selection_.trials()[*hovered_];
  const QPointF at = places_[*hovered_];
  const QString text = describe_trial(selection_.study(), trial);
  paint_ring(painter, at, colours().accent);
  painter.setFont(font_for(Text::caption));
  QRectF box(0, 0, painter.fontMetrics().horizontalAdvance(text) + 20, 26);
  box.moveCenter(at + QPointF(0, at.y() < 44 ? 26 : -26));
  box.moveLeft(std::max(0.0, std::min(box.left(), width() - box.width())));
  painter.setPen(Qt::NoPen);
  painter.setBrush(colours().raised);
  painter.drawRoundedRect(box, 6, 6);
  painter.setPen(colours().text);
  painter.drawText(box, Qt::AlignCenter, text);
}

void LiveChart::paint_picture(QPainter& painter) {
  hover(std::nullopt);
  render(&painter, QRectF({}, size()), viewport()->rect());
}

std::string LiveChart::csv() const {
  std::string text = trials_csv(selection_);
  text += overlays_.empty() ? "" : "\nstudy,number,wall_s,best_time_s\n";
  for (const Overlay& overlay : overlays_) {
    for (const Overlay::Record& record : overlay.records) {
      text +=
          fmt::format("{},{},{:.6g},{:.6g}\n", overlay.study.id, record.number, record.wall_s, record.time_s);
    }
  }
  return text;
}

void LiveChart::hover(std::optional<std::size_t> index) {
  if (std::exchange(hovered_, index) != index) {
    viewport()->setCursor(index ? Qt::PointingHandCursor : Qt::ArrowCursor);
    viewport()->update();
  }
}

void LiveChart::resizeEvent(QResizeEvent* event) {
  QChartView::resizeEvent(event);
  catch_up();
}

void LiveChart::changeEvent(QEvent* event) {
  QChartView::changeEvent(event);
  if (event->type() == QEvent::StyleChange && backgroundBrush().color() != colours().panel) {
    restyle();
  }
}

void LiveChart::mouseMoveEvent(QMouseEvent* event) {
  hover(points_->point_near(event->position()));
}

void LiveChart::mousePressEvent(QMouseEvent* event) {
  if (event->button() == Qt::LeftButton) {
    const auto index = points_->point_near(event->position());
    selection_.pick(index ? selection_.trials()[*index].number : 0);
  }
}

void LiveChart::leaveEvent(QEvent*) {
  hover(std::nullopt);
}

void LiveChart::keyPressEvent(QKeyEvent* event) {
  const int step = event->key() == Qt::Key_Right ? 1 : event->key() == Qt::Key_Left ? -1 : 0;
  if (step == 0 || selection_.picked() == nullptr) {
    event->ignore();
    return;
  }
  for (auto number = selection_.picked()->number + step; const Trial* next = selection_.trial(number);
       number += step) {
    if (selection_.filter().passes(*next)) {
      selection_.pick(number);
      return;
    }
  }
}

} // namespace ridgeline::widgets
