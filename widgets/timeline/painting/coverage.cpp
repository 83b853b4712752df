#include "widgets/timeline/painting/coverage.h"

#include "core/profiler/trace/lanes.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace ridgeline::widgets {
namespace {

constexpr float min_busy = 1e-6F;

// Fills this share of the stretch from `left` to `right`.
inline void spread_over(Coverage& coverage, double left, double right, double share, trace::Kind kind) {
  const auto width = static_cast<int>(coverage.busy.size());
  if (right < 0 || left > width) {
    return;
  }
  int column = std::min(static_cast<int>(std::max(left, 0.0)), width - 1);
  do {
    const double part = std::min(right, column + 1.0) - std::max(left, static_cast<double>(column));
    const float added = std::max(static_cast<float>(part * share), min_busy);
    coverage.kinds[column] = added >= coverage.busy[column] ? kind : coverage.kinds[column];
    coverage.busy[column] += added;
  } while (++column < width && column < right);
}

// The last block from `first` on that starts by `time_ns`. It gallops, since that is seldom far.
std::size_t last_block_by(std::span<const trace::Block> blocks, std::size_t first, std::int64_t time_ns) {
  std::size_t step = 1;
  for (; first + step < blocks.size() && blocks[first + step].start_ns <= time_ns; step *= 2) {
    first += step;
  }
  while ((step /= 2) > 0) {
    first += first + step < blocks.size() && blocks[first + step].start_ns <= time_ns ? step : 0;
  }
  return first;
}

// What stands for the events of a dense stretch, which are not read: the commonest kind in an even choice.
trace::Kind usual_kind(std::span<const trace::Event> events) {
  constexpr std::size_t chosen = 16;
  std::array<int, 256> counts{};
  for (std::size_t i = 0; i < chosen; ++i) {
    const trace::Event& event = events[i * events.size() / chosen];
    counts[static_cast<std::size_t>(event.kind)] += event.kind == trace::Kind::mark ? 1 : chosen;
  }
  return static_cast<trace::Kind>(std::ranges::max_element(counts) - counts.begin());
}

} // namespace

void cover(const trace::Lane& lane, const Viewport& viewport, Coverage& coverage) {
  const auto width = static_cast<std::size_t>(viewport.width);
  coverage.boxes.clear();
  coverage.busy.assign(width, 0);
  coverage.kinds.resize(width);
  if (lane.events.empty() || width == 0) {
    return;
  }
  const Viewport view = viewport; // A copy cannot alias the columns, so its scale is worked out once.
  const double pixels_per_ns = view.width / view.span_ns;
  const trace::Kind usual = usual_kind(lane.events);
  const auto first = std::max<std::size_t>(first_from(lane, view.from_ns), 1) - 1;
  for (std::size_t i = first; i < lane.events.size();) {
    const std::size_t block = i / trace::block_events;
    if (i % trace::block_events == 0 && block + 1 < lane.blocks.size()) {
      const trace::Block& from = lane.blocks[block];
      const double left = view.x_of(from.start_ns);
      if (left <= view.width && view.x_of(lane.blocks[block + 1].start_ns) - left < Coverage::min_box) {
        const std::size_t end = last_block_by(lane.blocks, block + 1, view.time_at(std::floor(left) + 1));
        const trace::Block& to = lane.blocks[end];
        const auto length_ns = static_cast<double>(std::max<std::int64_t>(to.start_ns - from.start_ns, 1));
        spread_over(coverage, left, view.x_of(to.start_ns),
                    static_cast<double>(to.busy_before_ns - from.busy_before_ns) / length_ns, usual);
        i = end * trace::block_events;
        continue;
      }
    }
    const trace::Event& event = lane.events[i++];
    const double left = view.x_of(event.start_ns);
    const double right = left + static_cast<double>(event.duration_ns) * pixels_per_ns;
    if (left > view.width) {
      break;
    }
    if ((event.flags & trace::Event::stray) != 0) {
      continue;
    }
    if (right - left < Coverage::min_box) {
      spread_over(coverage, left, right, 1, event.kind);
    } else if (const double end = view.x_of(event.end_ns()); end > 0) {
      coverage.boxes.push_back({static_cast<int>(std::max(left, 0.0)),
                                static_cast<int>(std::min(end, view.width)),
                                static_cast<std::uint32_t>(i - 1)});
    }
  }
}

std::vector<float> activity_of(const trace::Trace& trace, bool on_gpu, int parts) {
  Viewport whole{.bounds = {trace.first_ns, trace.last_ns}, .width = static_cast<double>(parts)};
  whole.show(whole.bounds);
  std::vector<float> sums(parts);
  Coverage coverage;
  for (const trace::Track& track : trace.tracks) {
    if (on_gpu ? track.role != trace::Role::stream : track.role >= trace::Role::os) {
      continue;
    }
    for (const trace::Lane& lane : track.lanes) {
      cover(lane, whole, coverage);
      for (const Coverage::Box& box : coverage.boxes) {
        if (lane.events[box.event].kind != trace::Kind::wait) {
          std::fill(coverage.busy.begin() + box.left, coverage.busy.begin() + box.right, 1.0F);
        }
      }
      std::ranges::transform(sums, coverage.busy, sums.begin(), std::plus());
    }
  }
  const float maximum = std::ranges::max(sums);
  for (float& sum : sums) {
    sum /= maximum;
  }
  return maximum > 0 ? sums : std::vector<float>();
}

} // namespace ridgeline::widgets
