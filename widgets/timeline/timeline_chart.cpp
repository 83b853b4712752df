#include "widgets/timeline/timeline_chart.h"

#include "core/profiler/trace/lanes.h"
#include "widgets/theme/colours.h"
#include "widgets/timeline/painting/scene_painter.h"

#include <QPainter>
#include <QScrollBar>

#include <fmt/core.h>

namespace ridgeline::widgets {
namespace {

constexpr int overview_parts = 640;
constexpr int bar_width = 10;
constexpr std::size_t max_selected_links = 256;
constexpr int max_csv_events = 1'000'000;

} // namespace

TimelineChart::TimelineChart(Listeners listeners)
    : listeners_(std::move(listeners)), bar_(new QScrollBar(Qt::Vertical, this)) {
  setAccessibleName("Timeline chart");
  setFocusPolicy(Qt::StrongFocus);
  setMouseTracking(true);
  setMinimumSize(320, 140);
  setAttribute(Qt::WA_OpaquePaintEvent);
  bar_->setAccessibleName("Rows");
  bar_->setSingleStep(lane_height);
  connect(bar_, &QScrollBar::valueChanged, this, [this](int value) {
    scene_.scroll = value;
    update();
  });
}

void TimelineChart::set_trace(trace::Trace trace, bool keep_view) {
  keep_view = keep_view && trace.tracks.size() == scene_.trace.tracks.size();
  const Scene before = std::exchange(scene_, {});
  scene_.trace = std::move(trace);
  scene_.gutter = before.gutter;
  scene_.cpu_activity = activity_of(scene_.trace, false, overview_parts);
  scene_.gpu_activity = activity_of(scene_.trace, true, overview_parts);
  scene_.folding = keep_view ? before.folding : first_folding(scene_.trace);
  scene_.range = keep_view ? before.range : std::nullopt;
  scene_.viewport = before.viewport;
  scene_.viewport.bounds = {scene_.trace.first_ns, std::max(scene_.trace.last_ns, scene_.trace.first_ns + 1)};
  if (keep_view && !before.viewport.shows_all()) {
    scene_.viewport.pan(0);
  } else {
    scene_.viewport.show(scene_.viewport.bounds);
  }
  if (!keep_view) {
    bar_->setValue(0);
  }
  tracks_ = {};
  earlier_.clear();
  lay_out();
}

void TimelineChart::lay_out() {
  scene_.size = {width() - bar_width, height()};
  scene_.gutter = std::max(64, std::min(scene_.gutter, width() / 2));
  scene_.viewport.width = std::max(1, scene_.plot().width());
  scene_.rows = rows_of(scene_.trace, scene_.folding);
  const int room = scene_.plot().height();
  bar_->setGeometry(scene_.size.width(), Scene::header_height, bar_width, room);
  bar_->setPageStep(room);
  bar_->setRange(0, std::max(0, scene_.rows.height - room));
  bar_->setVisible(bar_->maximum() > 0);
  scene_.scroll = bar_->value();
  update();
}

void TimelineChart::set_links(std::shared_ptr<const std::vector<Link>> links) {
  scene_.links = std::move(links);
  if (!scene_.selected.empty()) {
    select(scene_.selected.front());
  }
  update();
}

void TimelineChart::set_matches(std::shared_ptr<const Matches> matches) {
  scene_.matches = std::move(matches);
  update();
}

void TimelineChart::set_range(std::optional<TimeRange> range) {
  scene_.range = range;
  update();
  if (listeners_.ranged) {
    listeners_.ranged();
  }
}

void TimelineChart::mark(std::vector<Spot> spots) {
  scene_.selected = std::move(spots);
  scene_.selected_links.clear();
  update();
}

void TimelineChart::select(std::optional<Spot> spot) {
  mark(spot ? std::vector{*spot} : std::vector<Spot>());
  if (spot && scene_.links && event_at(scene_.trace, *spot).correlation != 0) {
    for (const Link& link : *scene_.links) {
      if ((link.call == spot || link.work == spot) && scene_.selected_links.size() < max_selected_links) {
        scene_.selected_links.push_back(link);
        scene_.selected.push_back(link.call == spot ? link.work : link.call);
      }
    }
  }
  if (listeners_.selected) {
    listeners_.selected();
  }
}

void TimelineChart::show_range(const TimeRange& range, double margin) {
  earlier_.push_back(scene_.viewport);
  scene_.viewport.show(range, margin);
  update();
}

void TimelineChart::reveal(const Spot& spot) {
  if (!scene_.folding.pinned.contains(spot.track)) {
    scene_.folding.processes.erase(scene_.trace.tracks[spot.track].process);
  }
  if (spot.lane > 0) {
    scene_.folding.tracks.erase(spot.track);
  }
  lay_out();
  const int y = qRound(scene_.middle_of(spot.track, spot.lane).value_or(0));
  const int first = Scene::header_height + scene_.rows.pinned_height;
  if (!scene_.folding.pinned.contains(spot.track) &&
      (y < first + lane_height || y > height() - lane_height)) {
    bar_->setValue(bar_->value() + y - (first + height()) / 2);
  }
  const trace::Event& event = event_at(scene_.trace, spot);
  Viewport& viewport = scene_.viewport;
  const double left = viewport.x_of(event.start_ns);
  const double right = viewport.x_of(event.end_ns());
  if (event.duration_ns > 0 && right - left < 2 * Coverage::min_box) {
    show_range({event.start_ns, event.end_ns()}, 8);
  } else if (right < lane_height || left > viewport.width - lane_height) {
    viewport.pan(left - viewport.width / 4);
  }
}

void TimelineChart::resizeEvent(QResizeEvent*) {
  lay_out();
}

void TimelineChart::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  paint_picture(painter);
}

void TimelineChart::paint_picture(QPainter& painter) {
  painter.fillRect(rect(), colours().panel);
  paint_scene(painter, scene_, tracks_);
}

std::string TimelineChart::csv() const {
  const trace::Trace& trace = scene_.trace;
  const TimeRange shown = scene_.viewport.shown();
  std::string text = "process,track,name,start_ns,duration_ns\n";
  int count = 0;
  for (const trace::Track& track : trace.tracks) {
    const std::string place =
        csv_text(process_title(trace.processes[track.process])) + ',' + csv_text(track.name);
    for (const trace::Lane& lane : track.lanes) {
      const std::size_t end = first_from(lane, shown.to_ns);
      for (std::size_t i = std::max<std::size_t>(first_from(lane, shown.from_ns), 1) - 1;
           i < end && count < max_csv_events; ++i) {
        if (const trace::Event& event = lane.events[i]; event.end_ns() >= shown.from_ns) {
          text += fmt::format("{},{},{},{}\n", place, csv_text(std::string(trace.text(event.name))),
                              event.start_ns - trace.first_ns, event.duration_ns);
          ++count;
        }
      }
    }
  }
  return text;
}

} // namespace ridgeline::widgets
