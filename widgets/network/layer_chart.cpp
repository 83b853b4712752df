#include "widgets/network/layer_chart.h"

#include "core/base/units.h"
#include "widgets/theme/colours.h"
#include "widgets/theme/controls.h"

#include <QPainter>

namespace ridgeline::widgets {
namespace {

QColor saved_colour() {
  return blend(colours().panel, colours().muted, 0.35F);
}

} // namespace

LayerChart::LayerChart(const Breakdown& breakdown, std::function<void(int)> clicked)
    : PaintedChart("Time of each layer, in order"), breakdown_(breakdown), clicked_(std::move(clicked)) {}

void LayerChart::mark(int layer) {
  marked_ = layer;
  update();
}

QString LayerChart::why_empty() const {
  return std::ranges::any_of(breakdown_.shares, [](double share) { return share > 0; })
             ? ""
             : "No layer has been timed yet.";
}

TimeAxis LayerChart::axis() const {
  double longest_s = 0;
  for (const network::Row& row : breakdown_.layer_report.rows) {
    longest_s = std::max({longest_s, row.time_s.value_or(0), row.untuned_s.value_or(0)});
  }
  return {*this, longest_s, 8};
}

int LayerChart::layer_at(const QPointF& at) const {
  const QRectF plot = axis().plot;
  const auto count = static_cast<int>(breakdown_.shares.size());
  return plot.contains(at)
             ? std::min(static_cast<int>((at.x() - plot.left()) / plot.width() * count), count - 1)
             : -1;
}

void LayerChart::paint_key(QPainter& painter, const QRectF& plot) const {
  std::map<std::string, QColor> key;
  for (const network::Row& row : breakdown_.layer_report.rows) {
    key[row.by] = colour_of_layer(row);
    if (row.time_s && row.untuned_s > row.time_s) {
      key["saved"] = saved_colour();
    }
  }
  double x = plot.left();
  for (auto entry = key.rbegin(); entry != key.rend(); ++entry) {
    const double width = fontMetrics().horizontalAdvance(qs(entry->first));
    painter.fillRect(QRectF(x, plot.bottom() + 8, 8, 8), entry->second);
    paint_text(painter, {x + 12, plot.bottom() + 4, width, 16}, Qt::AlignLeft, qs(entry->first),
               colours().muted);
    x += width + 24;
  }
}

void LayerChart::paint(QPainter& painter) {
  const TimeAxis up = axis();
  const std::vector<network::Row>& rows = breakdown_.layer_report.rows;
  const double step = up.plot.width() / static_cast<double>(rows.size());
  const double width = std::min(step < 3 ? step : step * 0.8, 48.0);
  if (marked_ >= 0) {
    painter.fillRect(QRectF(up.plot.left() + marked_ * step - 1, up.plot.top(), step + 2, up.plot.height()),
                     selected_colour());
  }
  up.paint(painter);
  for (std::size_t layer = 0; layer < rows.size(); ++layer) {
    const double left = up.plot.left() + (static_cast<double>(layer) + 0.5) * step - width / 2;
    const network::Row& row = rows[layer];
    for (const auto& [time_s, colour] :
         {std::pair(row.untuned_s, saved_colour()), {row.time_s, colour_of_layer(row)}}) {
      if (time_s) {
        const double top = std::min(up.y_of(*time_s), up.plot.bottom() - 1);
        painter.fillRect(QRectF(left, top, width, up.plot.bottom() - top), colour);
      }
    }
  }
  paint_key(painter, up.plot);
}

void LayerChart::click(const QPointF& at) {
  clicked_(layer_at(at));
}

QString LayerChart::tip_at(const QPointF& at) const {
  const int layer = layer_at(at);
  if (layer < 0) {
    return {};
  }
  const network::Row& row = breakdown_.layer_report.rows[layer];
  return qs(row.name + "\n" + row.title + "\n" + (row.time_s ? format_time(*row.time_s) + ", " : "") +
            row.by +
            (row.untuned_s && row.by != "untuned" ? "; untuned " + format_time(*row.untuned_s) : ""));
}

} // namespace ridgeline::widgets
