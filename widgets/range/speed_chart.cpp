#include "widgets/range/speed_chart.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "widgets/chart/result_scale.h"
#include "widgets/theme/colours.h"

#include <QPainter>

#include <numeric>
#include <set>

namespace ridgeline::widgets {
namespace {

constexpr double end_room = 12; // Between the ends of the range and the edges of the plot.
constexpr double max_series_name_width = 132;

double product_of(const SizeValues& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), 1.0, [](double product, std::int64_t size) {
    return product * static_cast<double>(size);
  });
}

QString axis_name(const study::RangeReport& report) {
  QStringList names;
  for (const tensor::Size& size : report.sizes) {
    names << qs(size.name);
  }
  return names.join(" × ");
}

// Both ends, and between them the powers of two; in a narrow range, the multiples of a round number.
std::vector<double> size_ticks(double low, double high, int max_steps) {
  std::vector<double> ticks{low};
  if (high >= 8 * low) {
    const double factor = std::exp2(std::ceil(std::log2(high / low) / max_steps));
    for (int power = 0; std::pow(factor, power) < high; ++power) {
      ticks.push_back(std::pow(factor, power));
    }
  } else {
    const double step = linear_scale(high - low, max_steps, 1).ticks.at(1);
    for (auto multiple = static_cast<std::int64_t>(low / step); static_cast<double>(multiple) * step < high;
         ++multiple) {
      ticks.push_back(static_cast<double>(multiple) * step);
    }
  }
  const double clearance = std::pow(high / low, 0.6 / max_steps);
  ticks.erase(std::remove_if(ticks.begin() + 1, ticks.end(),
                             [&](double tick) { return tick < low * clearance || tick > high / clearance; }),
              ticks.end());
  ticks.push_back(high);
  return ticks;
}

} // namespace

SpeedChart::SpeedChart(const RangeReading& reading, std::function<void(int)> picked)
    : PaintedChart("Speed by size"), reading_(reading), picked_(std::move(picked)) {
  setAccessibleDescription("The speed of the range's kernels at each measured size, beside kernels built for "
                           "one size and the vendor library.");
}

void SpeedChart::mark(int point) {
  marked_ = point;
  update();
}

QString SpeedChart::title() const {
  return qs(reading_.study.title) + ": speed by size";
}

QString SpeedChart::why_empty() const {
  return !series().empty()               ? ""
         : is_live(reading_.study.state) ? "The first point comes once a size has been tuned."
                                         : "No size has been measured. Add budget to go on.";
}

std::vector<SpeedChart::Series> SpeedChart::series() const {
  const std::vector<study::SizePoint>& points = reading_.report.points;
  std::set<std::string> vendors;
  for (const study::SizePoint& point : points) {
    if (point.vendor_s) {
      vendors.insert(point.vendor);
    }
  }
  std::vector<Series> all{
      {&study::SizePoint::vendor_s, qs(join({vendors.begin(), vendors.end()}, "/")), colours().vendor},
      {&study::SizePoint::single_s, "built for one size", colours().muted},
      {&study::SizePoint::time_s, "the range's export", colours().accent}};
  std::erase_if(all, [&](const Series& line) {
    return std::ranges::none_of(
        points, [&](const study::SizePoint& point) { return (point.*line.time_s).has_value(); });
  });
  return all;
}

double SpeedChart::Frame::x_of(double size) const {
  return plot.left() + end_room +
         (plot.width() - 2 * end_room) * std::log(size / min_size) / std::log(max_size / min_size);
}

double SpeedChart::Frame::y_of(double value) const {
  return plot.bottom() - plot.height() * value / speed.high;
}

SpeedChart::Frame SpeedChart::frame() const {
  Frame found;
  for (const tensor::Size& size : reading_.report.sizes) {
    found.min_size *= static_cast<double>(size.low);
    found.max_size *= static_cast<double>(size.high);
  }
  double top = 0;
  double widest = 0;
  for (const Series& line : series()) {
    widest = std::max<double>(widest, fontMetrics().horizontalAdvance(line.name));
    for (const study::SizePoint& point : reading_.report.points) {
      top = std::max(top, point.speed(reading_.study, (point.*line.time_s).value_or(HUGE_VAL)));
    }
  }
  found.plot = QRectF(rect()).adjusted(56, 28, -std::min(widest, max_series_name_width) - 16, -40);
  found.speed = linear_scale(1.02 * top, std::max(2, static_cast<int>(found.plot.height()) / 32));
  return found;
}

void SpeedChart::paint_pieces(QPainter& painter, const Frame& frame) const {
  const std::vector<study::Piece>& pieces = reading_.report.pieces;
  double left = frame.plot.left();
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const auto high = static_cast<double>(pieces[i].high.front());
    const double right =
        i + 1 == pieces.size() ? frame.plot.right() : std::round(frame.x_of(std::sqrt(high * (high + 1))));
    const QRectF band(left, frame.plot.top() - 22, right - left, frame.plot.height() + 22);
    if (i % 2 == 1) {
      painter.fillRect(band, blend(colours().panel, colours().muted, 0.06F));
    }
    const QString number = QString::number(pieces[i].kernel + 1);
    for (const QString& label : {QString("kernel " + number + " · " + qs(reading_.report.text_of(pieces[i]))),
                                 QString("kernel " + number), number}) {
      if (fontMetrics().horizontalAdvance(label) + 8 <= band.width()) {
        paint_text(painter, {left, band.top() + 2, band.width(), 16}, Qt::AlignHCenter, label,
                   colours().muted);
        break;
      }
    }
    left = right;
  }
}

void SpeedChart::paint_axes(QPainter& painter, const Frame& frame) const {
  const QRectF& plot = frame.plot;
  paint_text(painter, {0, plot.top() - 26, 50, 16}, Qt::AlignRight, qs(reading_.unit()), colours().muted);
  for (const double tick : frame.speed.ticks) {
    const double y = std::round(frame.y_of(tick)) + 0.5;
    painter.setPen(QPen(colours().line, 1));
    painter.drawLine(QPointF(plot.left(), y), QPointF(plot.right(), y));
    paint_text(painter, {0, y - 8, 50, 16}, Qt::AlignRight, tick_number(tick), colours().muted);
  }
  for (const double tick :
       size_ticks(frame.min_size, frame.max_size, std::max(2, static_cast<int>(plot.width()) / 72))) {
    paint_text(painter, {frame.x_of(tick) - 40, plot.bottom() + 4, 80, 16}, Qt::AlignHCenter,
               tick < 1e7 ? qs(format_count(std::llround(tick))) : tick_number(tick), colours().muted);
  }
  paint_text(painter, {plot.left(), plot.bottom() + 22, plot.width(), 16}, Qt::AlignHCenter,
             axis_name(reading_.report), colours().muted);
}

double SpeedChart::paint_series(QPainter& painter, const Frame& frame, const Series& line) const {
  QPolygonF places;
  QPolygonF tuned;
  for (const study::SizePoint& point : reading_.report.points) {
    if (const std::optional<double>& time_s = point.*line.time_s) {
      places << QPointF(frame.x_of(product_of(point.sizes)),
                        frame.y_of(point.speed(reading_.study, *time_s)));
      if (point.is_tuned) {
        tuned << places.back();
      }
    }
  }
  const bool is_export = line.time_s == &study::SizePoint::time_s;
  if (reading_.report.sizes.size() == 1) {
    painter.setPen(QPen(line.colour, is_export ? 2 : 1.2,
                        line.time_s == &study::SizePoint::single_s ? Qt::DashLine : Qt::SolidLine,
                        Qt::FlatCap, Qt::RoundJoin));
    painter.drawPolyline(places);
  }
  painter.setPen(Qt::NoPen);
  painter.setBrush(line.colour);
  const double radius = is_export || reading_.report.sizes.size() > 1 ? 2.8 : 1.8;
  for (const QPointF& place : places) {
    painter.drawEllipse(place, radius, radius);
  }
  if (line.time_s == series().back().time_s) {
    painter.setPen(QPen(line.colour, 1.8));
    painter.setBrush(colours().panel);
    for (const QPointF& place : tuned) {
      painter.drawEllipse(place, 4.2, 4.2);
    }
  }
  return places.back().y();
}

void SpeedChart::paint(QPainter& painter) {
  const Frame at = frame();
  if (reading_.report.sizes.size() == 1) {
    paint_pieces(painter, at);
  }
  paint_axes(painter, at);
  if (marked_ >= 0 && marked_ < std::ssize(reading_.report.points)) {
    const double x = std::round(at.x_of(product_of(reading_.report.points[marked_].sizes))) + 0.5;
    painter.setPen(QPen(blend(colours().panel, colours().text, 0.5F), 1));
    painter.drawLine(QPointF(x, at.plot.top()), QPointF(x, at.plot.bottom()));
  }
  const std::vector<Series> lines = series();
  std::vector<double> heights;
  heights.reserve(lines.size());
  for (const Series& line : lines) {
    heights.push_back(-paint_series(painter, at, line));
  }
  heights = spread_labels(heights, 15, -at.plot.bottom());
  for (std::size_t i = 0; i < lines.size(); ++i) {
    paint_text(painter, {at.plot.right() + 8, -heights[i] - 8, width() - at.plot.right() - 8, 16},
               Qt::AlignLeft, lines[i].name, lines[i].colour);
  }
}

// The nearest along the axis of sizes, and among equals the nearest in speed.
int SpeedChart::point_at(const QPointF& at) const {
  const Frame whole = frame();
  const std::vector<study::SizePoint>& points = reading_.report.points;
  const auto nearest = std::ranges::min_element(points, {}, [&](const study::SizePoint& point) {
    const double speed =
        point.speed(reading_.study, point.time_s.value_or(point.single_s.value_or(HUGE_VAL)));
    return std::pair(std::abs(whole.x_of(product_of(point.sizes)) - at.x()),
                     std::abs(whole.y_of(speed) - at.y()));
  });
  return whole.plot.contains(at) ? static_cast<int>(nearest - points.begin()) : -1;
}

QString SpeedChart::tip_at(const QPointF& at) const {
  const int point = point_at(at);
  return point < 0 ? QString() : qs(reading_.describe(reading_.report.points[point]));
}

void SpeedChart::click(const QPointF& at) {
  picked_(point_at(at));
}

} // namespace ridgeline::widgets
