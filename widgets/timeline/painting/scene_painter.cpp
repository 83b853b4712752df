#include "widgets/timeline/painting/scene_painter.h"

#include "core/base/units.h"
#include "widgets/chart/painted_chart.h"
#include "widgets/theme/colours.h"
#include "widgets/theme/controls.h"

#include <QPainter>

#include <cmath>

namespace ridgeline::widgets {
namespace {

constexpr double tick_gap = 88;
// More than these in view would hide the events, so then only the selected event's show.
constexpr std::ptrdiff_t max_arrows = 24;

QColor washed(QColor colour, float opacity) {
  colour.setAlphaF(opacity);
  return colour;
}

// Kept near the picture, since a painter's own numbers are small.
double near_x(const Scene& scene, std::int64_t time_ns) {
  return scene.gutter + std::clamp(scene.viewport.x_of(time_ns), -16.0, scene.viewport.width + 16);
}

void paint_overview(QPainter& painter, const Scene& scene) {
  const QRectF box(scene.gutter, 2, scene.viewport.width, Scene::overview_height - 4);
  painter.fillRect(box, colours().background);
  const auto paint_activity = [&](const std::vector<float>& parts, const QColor& colour) {
    const auto edge = [&](std::size_t part) {
      return qRound(box.left() + box.width() * static_cast<double>(part) / static_cast<double>(parts.size()));
    };
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const int height = static_cast<int>(std::ceil(parts[i] * (box.height() - 2)));
      painter.fillRect(edge(i), qRound(box.bottom()) - height, edge(i + 1) - edge(i), height, colour);
    }
  };
  paint_activity(scene.cpu_activity, blend(colours().background, colours().muted, 0.4F));
  paint_activity(scene.gpu_activity, blend(colours().background, colours().accent, 0.7F));
  if (!scene.viewport.shows_all()) {
    Viewport whole = scene.viewport;
    whole.show(whole.bounds);
    const double width = std::max(3.0, box.width() * scene.viewport.span_ns / whole.span_ns);
    const double left = std::min(box.left() + whole.x_of(scene.viewport.from_ns), box.right() - width);
    painter.setPen(colours().text);
    painter.setBrush(washed(colours().text, 0.12F));
    painter.drawRect(QRectF(left, box.top(), width - 1, box.height() - 1));
  }
  paint_text(painter, QRectF(8, box.top(), scene.gutter - 16, box.height()), Qt::AlignLeft,
             qs(rough_time(scene.viewport.bounds.length_ns()) + " in all"), colours().muted);
}

void paint_ruler(QPainter& painter, const Scene& scene, const Ruler& ruler) {
  const int top = Scene::overview_height;
  const int height = Scene::header_height - top;
  paint_text(painter, QRectF(8, top, scene.gutter - 16, height), Qt::AlignRight, qs(ruler.base),
             colours().text);
  for (const Ruler::Tick& tick : ruler.ticks) {
    const double x = std::floor(near_x(scene, tick.time_ns));
    if (x >= scene.gutter) {
      painter.fillRect(QRectF(x, top + 6, 1, height - 6), colours().line);
    }
    const QString label = qs(tick.label);
    if (x >= scene.gutter && x + 6 + painter.fontMetrics().horizontalAdvance(label) < scene.size.width()) {
      paint_text(painter, QRectF(x + 5, top, tick_gap, height), Qt::AlignLeft, label, colours().muted);
    }
  }
  painter.fillRect(0, Scene::header_height - 1, scene.size.width(), 1, colours().line);
}

void paint_chevron(QPainter& painter, const QPointF& at, bool folded) {
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(colours().muted, 1.4));
  const QPolygonF points =
      folded ? QList<QPointF>{{-2, -4}, {2, 0}, {-2, 4}} : QList<QPointF>{{-4, -2}, {0, 2}, {4, -2}};
  painter.drawPolyline(points.translated(at));
  painter.setRenderHint(QPainter::Antialiasing, false);
}

void paint_pin(QPainter& painter, const QPointF& at, const QColor& colour) {
  painter.fillRect(QRectF(at + QPointF(-2, -5), QSizeF(5, 6)), colour);
  painter.fillRect(QRectF(at + QPointF(-4, 1), QSizeF(9, 2)), colour);
  painter.fillRect(QRectF(at + QPointF(0, 3), QSizeF(1, 5)), colour);
}

void paint_heading(QPainter& painter, const Scene& scene, const Row& row) {
  const QRectF box(0, scene.top_of(row), scene.size.width(), row.height);
  painter.fillRect(box, blend(colours().panel, colours().raised, 0.5F));
  paint_chevron(painter, {12, box.center().y()}, scene.folding.processes.contains(row.index));
  const trace::Process& process = scene.trace.processes[row.index];
  const bool has_namesake = !process.name.empty() && std::ranges::count(scene.trace.processes, process.name,
                                                                        &trace::Process::name) > 1;
  const QFont plain = painter.font();
  QFont strong = plain;
  strong.setWeight(QFont::DemiBold);
  painter.setFont(strong);
  paint_text(painter, box.adjusted(24, 0, -8, 0), Qt::AlignLeft,
             qs(process_title(process) + (has_namesake ? " · " + std::to_string(process.id) : "")),
             colours().text);
  painter.setFont(plain);
}

void paint_track_name(QPainter& painter, const Scene& scene, const Row& row, TrackPainter& tracks) {
  const trace::Track& track = scene.trace.tracks[row.index];
  const bool pinned = scene.folding.pinned.contains(row.index);
  const bool has_pin = pinned || scene.hovered_track == row.index;
  const bool is_counter = track.role == trace::Role::counter;
  // A tall row's name stays in view while any of it is.
  const int first = scene.top_of(row) + row_padding;
  const int top = pinned ? first
                         : std::clamp(Scene::header_height + scene.rows.pinned_height + row_padding, first,
                                      first + (row.lanes - 1) * lane_height);
  const QRectF line(32, top, scene.gutter - (has_pin ? 56 : 38), lane_height);
  const bool is_main = track.role == trace::Role::thread || track.role == trace::Role::stream || is_counter;
  paint_text(painter, line, Qt::AlignLeft, qs(track_title(track)),
             is_main ? colours().text : colours().muted);
  if (row.lanes > 1 && top == first && (is_counter || pinned)) {
    paint_text(painter, line.translated(0, lane_height - 2), Qt::AlignLeft,
               qs(is_counter ? "up to " + format_number(tracks.extent_of(scene, row.index).second)
                             : process_title(scene.trace.processes[track.process])),
               colours().muted);
  }
  if (track.lanes.size() > 1 || is_counter) {
    paint_chevron(painter, {21, line.center().y()}, scene.folding.tracks.contains(row.index));
  }
  if (has_pin) {
    paint_pin(painter, scene.pin_of(row).center(), pinned ? colours().accent : colours().muted);
  }
}

void paint_rows(QPainter& painter, const Scene& scene, const Ruler& ruler, TrackPainter& tracks) {
  for (const Row& row : scene.shown_rows()) {
    if (row.heading) {
      paint_heading(painter, scene, row);
      continue;
    }
    const int top = scene.top_of(row);
    const bool pinned = row.top < scene.rows.pinned_height;
    if (pinned) {
      painter.fillRect(0, top, scene.size.width(), row.height, colours().panel);
    }
    for (const Ruler::Tick& tick : ruler.ticks) {
      painter.fillRect(static_cast<int>(near_x(scene, tick.time_ns)), top, 1, row.height, colours().line);
    }
    tracks.paint(painter, scene, row);
    paint_track_name(painter, scene, row, tracks);
    painter.fillRect(0, top + row.height - 1, scene.size.width(), 1,
                     row.top + row.height == scene.rows.pinned_height ? colours().muted : colours().line);
  }
}

// It goes down or up from its start and then along, so that neither end need be in view.
void paint_arrow(QPainter& painter, const Scene& scene, const trace::Arrow& arrow, std::uint32_t from_lane,
                 std::uint32_t to_lane, const QColor& colour) {
  const auto from_y = scene.middle_of(arrow.from_track, from_lane);
  const auto to_y = scene.middle_of(arrow.to_track, to_lane);
  if (!from_y || !to_y) {
    return;
  }
  const auto near_y = [&](double y) {
    return std::floor(std::clamp(y, 0.0, scene.size.height() + 24.0)) + 0.5;
  };
  const QPointF from(std::floor(near_x(scene, arrow.from_ns)) + 0.5, near_y(*from_y));
  const double side = *to_y >= *from_y ? 1 : -1;
  const QPointF tip(std::floor(near_x(scene, arrow.to_ns)) + 0.5,
                    near_y(*to_y - side * (lane_height / 2.0 - 1)));
  const double turn = tip.y() - side * 8;
  painter.setPen(colour);
  painter.drawPolyline(QPolygonF(QList<QPointF>{from, {from.x(), turn}, {tip.x(), turn}, tip}));
  painter.setBrush(colour);
  painter.drawPolygon(
      QPolygonF(QList<QPointF>{tip, tip + QPointF(-2.5, -side * 4), tip + QPointF(2.5, -side * 4)}));
}

void paint_arrows(QPainter& painter, const Scene& scene) {
  const auto paint_link = [&](const Link& link, const QColor& colour) {
    const trace::Arrow arrow{link.call_ns, event_at(scene.trace, link.work).start_ns, link.call.track,
                             link.work.track};
    paint_arrow(painter, scene, arrow, link.call.lane, link.work.lane, colour);
  };
  const auto few_in_view = [shown = scene.viewport.shown()](const auto& all, auto time_of) {
    const auto first = std::ranges::lower_bound(all, shown.from_ns, {}, time_of);
    const auto end = std::ranges::lower_bound(first, all.end(), shown.to_ns, {}, time_of);
    return std::ranges::subrange(first, end - first > max_arrows ? first : end);
  };
  const QColor quiet = washed(colours().muted, 0.7F);
  painter.setRenderHint(QPainter::Antialiasing);
  for (const trace::Arrow& arrow : few_in_view(scene.trace.arrows, &trace::Arrow::from_ns)) {
    paint_arrow(painter, scene, arrow, 0, 0, quiet);
  }
  if (scene.links && scene.selected_links.empty()) {
    for (const Link& link : few_in_view(*scene.links, &Link::call_ns)) {
      paint_link(link, quiet);
    }
  }
  for (const Link& link : scene.selected_links) {
    paint_link(link, colours().text);
  }
  painter.setRenderHint(QPainter::Antialiasing, false);
}

void paint_selected(QPainter& painter, const Scene& scene) {
  painter.setBrush(Qt::NoBrush);
  for (const Spot& spot : scene.selected) {
    const trace::Event& event = event_at(scene.trace, spot);
    const auto y = scene.middle_of(spot.track, spot.lane);
    const bool pinned = scene.folding.pinned.contains(spot.track);
    if (y && (pinned || *y > Scene::header_height + scene.rows.pinned_height)) {
      const double left = std::floor(near_x(scene, event.start_ns));
      const double width = std::max(2.0, std::floor(near_x(scene, event.end_ns())) - left - 1);
      painter.setPen(QPen(colours().text, spot == scene.selected.front() ? 2 : 1, Qt::SolidLine,
                          Qt::SquareCap, Qt::MiterJoin));
      painter.drawRect(QRectF(left, *y - lane_height / 2.0, width, lane_height - 1));
    }
  }
}

void paint_range(QPainter& painter, const Scene& scene, const TimeRange& range) {
  const double left = std::floor(near_x(scene, range.from_ns));
  const double right = std::floor(near_x(scene, range.to_ns));
  const QRectF box(left, Scene::overview_height, right - left, scene.size.height());
  painter.fillRect(box, washed(colours().accent, 0.1F));
  for (const double x : {left, right}) {
    painter.fillRect(QRectF(x, box.top(), 1, box.height()), colours().accent);
  }
  const QString length = qs(rough_time(range.length_ns()));
  QRectF tag(0, box.top() + 3, painter.fontMetrics().horizontalAdvance(length) + 12, 18);
  tag.moveLeft(std::floor((left + right - tag.width()) / 2));
  if (right > scene.gutter && left < scene.size.width()) {
    painter.fillRect(tag, colours().accent);
    paint_text(painter, tag, Qt::AlignHCenter, length, colours().on_accent);
  }
}

} // namespace

void paint_scene(QPainter& painter, const Scene& scene, TrackPainter& tracks) {
  if (scene.trace.tracks.empty()) {
    return;
  }
  const Ruler ruler = ruler_of(scene.viewport, tick_gap);
  tracks.start(scene, ruler, painter.device()->devicePixelRatioF());
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing, false);
  painter.setFont(font_for(Text::caption));
  painter.setClipRect(scene.plot().adjusted(-scene.gutter, 0, 0, 0));
  paint_rows(painter, scene, ruler, tracks);
  painter.setClipRect(scene.plot());
  paint_arrows(painter, scene);
  paint_selected(painter, scene);
  painter.setClipping(false);
  // SVG knows no clipping.
  painter.fillRect(0, 0, scene.size.width(), Scene::header_height, colours().panel);
  paint_overview(painter, scene);
  paint_ruler(painter, scene, ruler);
  if (scene.range) {
    painter.setClipRect(scene.plot().adjusted(0, -Scene::header_height, 0, 0));
    paint_range(painter, scene, *scene.range);
  }
  painter.restore();
}

} // namespace ridgeline::widgets
