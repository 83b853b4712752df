#include "widgets/timeline/painting/track_painter.h"

#include "core/profiler/trace/loose_json.h"
#include "widgets/theme/colours.h"

#include <QPainter>

#include <cmath>

namespace ridgeline::widgets {
namespace {

// Positions in Colours::series.
enum Hue : std::uint8_t { blue, amber, pink, green, violet, coral, grey };

constexpr std::ptrdiff_t samples_per_column = 16;

std::optional<Hue> hue_of(trace::Kind kind) {
  switch (kind) {
  case trace::Kind::kernel:
  case trace::Kind::graph:
    return blue;
  case trace::Kind::copy:
    return green;
  case trace::Kind::memset:
    return pink;
  case trace::Kind::api:
    return amber;
  case trace::Kind::mark:
  case trace::Kind::os_call:
  case trace::Kind::wait:
    return grey;
  default:
    return std::nullopt;
  }
}

// Programs pick pure colours, which would glare and hide their text. Only the hue is theirs.
QColor softened(const QColor& colour) {
  return QColor::fromHslF(colour.hslHueF(), std::min(colour.hslSaturationF(), 0.8F),
                          colours().accent.lightnessF());
}

} // namespace

TrackPainter::Shades TrackPainter::shades_of(const QColor& hue) {
  const QColor& panel = colours().panel;
  return {blend(panel, hue, panel.lightness() < 128 ? 0.46F : 0.34F).rgb(), blend(panel, hue, 0.72F).rgb(),
          blend(panel, hue, 0.3F).rgb()};
}

void TrackPainter::start(const Scene& scene, const Ruler& ruler, double scale) {
  scale_ = scale;
  viewport_ = scene.viewport;
  viewport_.width = std::max(1.0, std::floor(viewport_.width * scale));
  background_.assign(static_cast<std::size_t>(viewport_.width), colours().panel.rgb());
  for (const Ruler::Tick& tick : ruler.ticks) {
    const int left = qRound(std::floor(scene.viewport.x_of(tick.time_ns)) * scale);
    for (int x = std::max(left, 0); x < left + qRound(scale) && x < std::ssize(background_); ++x) {
      background_[x] = colours().line.rgb();
    }
  }
  std::ranges::transform(colours().series, series_.begin(), shades_of);
  faded_ = shades_of(blend(colours().panel, colours().muted, 0.35F));
  if (std::exchange(own_colours_panel_, colours().panel.rgb()) != colours().panel.rgb()) {
    own_colours_.clear();
  }
}

QRgb TrackPainter::colour_of(const trace::Trace& trace, const trace::Event& event) {
  if (const std::optional<Hue> hue = hue_of(event.kind)) {
    return series_[*hue].box;
  }
  if (event.detail != 0 && is_nvtx_range(event.kind)) {
    const auto [own, is_new] = own_colours_.try_emplace(event.detail);
    if (is_new) {
      const std::string_view name = trace::bare(trace::member(trace.text(event.detail), "color"));
      const QColor colour(QString::fromUtf8(name.data(), std::ssize(name)));
      own->second = colour.isValid() ? std::optional(shades_of(softened(colour)).box) : std::nullopt;
    }
    if (own->second) {
      return *own->second;
    }
  }
  return series_[(event.name * 0x9e3779b1U >> 16) % grey].box;
}

void TrackPainter::fill_lane(const Scene& scene, std::uint32_t track, std::uint32_t index) {
  const trace::Lane& lane = scene.trace.tracks[track].lanes[index];
  const std::vector<std::uint32_t>* found = scene.matches ? &scene.matches->events[track][index] : nullptr;
  cover(lane, viewport_, coverage_);
  for (int x = 0; x < std::ssize(coverage_.busy); ++x) {
    if (const float busy = coverage_.busy[x]; busy > 0) {
      const trace::Kind kind = coverage_.kinds[x];
      const Shades& shades = found != nullptr ? faded_ : series_[hue_of(kind).value_or(violet)];
      strip_.fill(x, x + 1, busy, shades.bar, shades.faint);
    }
  }
  if (found != nullptr) {
    mark_matches(lane, *found);
  }
  const QRgb text = colours().text.rgb();
  const QRgb muted = colours().muted.rgb();
  for (const Coverage::Box& box : coverage_.boxes) {
    const trace::Event& event = lane.events[box.event];
    const bool faded = found != nullptr && !std::ranges::binary_search(*found, box.event);
    const QRgb colour = faded ? faded_.box : colour_of(scene.trace, event);
    // The last column is left out, which parts it from the next.
    strip_.fill(box.left, box.right - 1, 1, colour, colour);
    strip_.write(box.left, box.right, event, faded ? muted : text);
  }
}

// Those that are too narrow for a box. It visits one in each column.
void TrackPainter::mark_matches(const trace::Lane& lane, std::span<const std::uint32_t> found) {
  const auto x_of = [&](std::uint32_t index) { return viewport_.x_of(lane.events[index].start_ns); };
  const QRgb colour = colours().accent.rgb();
  auto at = std::ranges::lower_bound(found, 0.0, {}, x_of);
  while (at != found.end() && x_of(*at) >= 0 && x_of(*at) < viewport_.width) {
    const auto column = static_cast<int>(x_of(*at));
    if (coverage_.busy[column] > 0) {
      strip_.fill(column, column + 1, 1, colour, colour);
    }
    at = std::ranges::lower_bound(at + 1, found.end(), column + 1.0, {}, x_of);
  }
}

std::pair<double, double> TrackPainter::extent_of(const Scene& scene, std::uint32_t track) {
  const auto [kept, is_new] = extents_.try_emplace(track, 0, 0);
  auto& [minimum, maximum] = kept->second;
  for (const trace::Sample& sample :
       is_new ? scene.trace.tracks[track].samples : std::span<trace::Sample>()) {
    if (std::isfinite(sample.value)) {
      minimum = std::min(minimum, sample.value);
      maximum = std::max(maximum, sample.value);
    }
  }
  return kept->second;
}

// A value holds until the next. A column shows its greatest, of an even choice where it has very many.
void TrackPainter::fill_counter(const Scene& scene, std::uint32_t track) {
  const std::span<const trace::Sample> samples = scene.trace.tracks[track].samples;
  const auto [minimum, maximum] = extent_of(scene, track);
  const auto after = [&](auto from, int x) {
    return std::ranges::upper_bound(from, samples.end(), viewport_.time_at(x), {}, &trace::Sample::time_ns);
  };
  auto next = after(samples.begin(), 0);
  for (int x = 0; x < viewport_.width; ++x) {
    const auto first = next == samples.begin() ? next : next - 1;
    next = after(next, x + 1);
    double value = -HUGE_VAL;
    for (std::ptrdiff_t i = 0; i < next - first; i += 1 + (next - first) / samples_per_column) {
      value = std::max(value, first[i].value);
    }
    if (const double share = maximum > minimum ? (value - minimum) / (maximum - minimum) : 0;
        std::isfinite(value) && std::isfinite(share)) {
      strip_.fill(x, x + 1, static_cast<float>(share), series_[green].box, background_[x]);
    }
  }
}

void TrackPainter::paint(QPainter& painter, const Scene& scene, const Row& row) {
  const trace::Track& track = scene.trace.tracks[row.index];
  const int top = scene.top_of(row) + row_padding;
  if (track.role == trace::Role::counter) {
    strip_.start(background_, qRound(row.lanes * lane_height * scale_), scale_);
    fill_counter(scene, row.index);
    strip_.paint(painter, QPointF(scene.gutter, top), scene.trace);
    return;
  }
  for (int lane = std::max(0, (Scene::header_height - top) / lane_height);
       lane < row.lanes && lane < std::ssize(track.lanes) && top + lane * lane_height < scene.size.height();
       ++lane) {
    strip_.start(background_, qRound((lane_height - 1) * scale_), scale_);
    fill_lane(scene, row.index, lane);
    strip_.paint(painter, QPointF(scene.gutter, top + lane * lane_height), scene.trace);
  }
}

} // namespace ridgeline::widgets
