// One steady clock in seconds. It is the system's monotonic clock, so workers can share its deadlines.
#pragma once

#include <ctime>

namespace ridgeline {

[[nodiscard]] inline double now_s() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

// The date, for records. It can jump, so nothing is timed by it.
[[nodiscard]] inline double now_unix_s() {
  timespec time{};
  clock_gettime(CLOCK_REALTIME, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

} // namespace ridgeline
