// Puts a track's events into lanes, and finds things in a lane in logarithmic time.
#pragma once

#include "core/profiler/trace/growing.h"
#include "core/profiler/trace/trace.h"

namespace ridgeline::trace {

struct LaidOut {
  Growing<Event> events;
  Growing<Block> blocks;
  std::vector<Lane> lanes;    // Into those two.
  std::int64_t crossings = 0; // Events that start inside another and end after it.
};

// Each event, in order of start and the longer first, takes the first lane that is free.
[[nodiscard]] LaidOut lay_out(Growing<Event> events);

// The position of the first event that starts at `time_ns` or later.
[[nodiscard]] std::size_t first_from(const Lane& lane, std::int64_t time_ns);

} // namespace ridgeline::trace
