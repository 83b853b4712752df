// Finds events in a trace: under the mouse, by name, and from a launch to its work on the GPU.
#pragma once

#include "core/profiler/trace/trace.h"
#include "widgets/timeline/painting/viewport.h"

#include <functional>
#include <optional>

namespace ridgeline::widgets {

struct Spot {
  std::uint32_t track = 0;
  std::uint32_t lane = 0;
  std::uint32_t index = 0;

  auto operator<=>(const Spot&) const = default;
};

[[nodiscard]] inline const trace::Event& event_at(const trace::Trace& trace, const Spot& spot) {
  return trace.tracks[spot.track].lanes[spot.lane].events[spot.index];
}

// The event at `x`, or else the nearest within a few pixels.
[[nodiscard]] std::optional<std::uint32_t> event_near(const trace::Lane& lane, const Viewport& viewport,
                                                      double x);

struct Matches {
  std::vector<std::vector<std::vector<std::uint32_t>>> events; // By track and lane, in order.
  std::int64_t count = 0;
};

// These two read the whole trace, so they are for another thread. `wanted` is asked once for each name.
[[nodiscard]] Matches find_events(const trace::Trace& trace,
                                  const std::function<bool(const trace::Event&)>& wanted);
[[nodiscard]] Matches find_named(const trace::Trace& trace,
                                 const std::function<bool(std::string_view)>& wanted);

// In order of time and then of row, going round at the ends. With no `from`, it starts at `time_ns`.
[[nodiscard]] std::optional<Spot> next_match(const trace::Trace& trace, const Matches& matches,
                                             std::optional<Spot> from, std::int64_t time_ns, bool forward);

struct Link {
  std::int64_t call_ns = 0;
  Spot call;
  Spot work;
};

// In order of their calls. It reads the whole trace too.
[[nodiscard]] std::vector<Link> links_of(const trace::Trace& trace);

// The events of the same thread that hold this one, the innermost first.
[[nodiscard]] std::vector<Spot> events_around(const trace::Trace& trace, const Spot& spot);

} // namespace ridgeline::widgets
