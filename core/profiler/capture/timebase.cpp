#include "core/profiler/capture/timebase.h"

#include "core/profiler/capture/event_buffer.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <fstream>

namespace ridgeline::capture {
namespace {

// The kernel takes the cycle counter as its own clock only if that runs evenly, and alike on all cores.
bool cycles_are_sound() {
  std::string source;
  std::ifstream("/sys/devices/system/clocksource/clocksource0/current_clocksource") >> source;
  return source == "tsc";
}

} // namespace

Timebase::Timebase()
    : counts_cycles_(cycles_are_sound()),
      origin_unix_ns_(std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count()) {
  compare();
}

std::int64_t Timebase::now_ns() const {
  return of_clock(clock_ns());
}

// Of a few tries, it takes the one that was least disturbed.
void Timebase::compare() {
  Point best;
  std::uint64_t minimum = UINT64_MAX;
  for (int i = 0; i < 5; ++i) {
    const std::uint64_t before = ticks(counts_cycles_);
    const std::int64_t time_ns = clock_ns();
    if (const std::uint64_t spent = ticks(counts_cycles_) - before; spent < minimum) {
      minimum = spent;
      best = {before + spent / 2, time_ns};
    }
  }
  points_.push_back(best);
}

Timebase Timebase::of_other_clock(std::int64_t behind_ns) const {
  Timebase other = *this;
  other.counts_cycles_ = false;
  other.points_.front().time_ns -= behind_ns;
  return other;
}

std::int64_t Timebase::of_ticks(std::uint64_t ticks) const {
  if (!counts_cycles_) {
    return of_clock(static_cast<std::int64_t>(ticks));
  }
  const auto after =
      std::ranges::upper_bound(points_.begin() + 1, points_.end() - 1, ticks, {}, &Point::ticks);
  const Point& before = after[-1];
  const double pace =
      static_cast<double>(after->time_ns - before.time_ns) / static_cast<double>(after->ticks - before.ticks);
  return of_clock(before.time_ns) +
         std::llround(pace * static_cast<double>(static_cast<std::int64_t>(ticks - before.ticks)));
}

} // namespace ridgeline::capture
