// Turns the recorders' ticks and CUPTI's times into nanoseconds from the capture's start.
#pragma once

#include <cstdint>
#include <vector>

namespace ridgeline::capture {

class Timebase {
public:
  // The capture starts now.
  Timebase();

  [[nodiscard]] bool counts_cycles() const { return counts_cycles_; }
  [[nodiscard]] std::int64_t origin_unix_ns() const { return origin_unix_ns_; }
  [[nodiscard]] std::int64_t now_ns() const;
  // The system adjusts its clock's pace, so the two are compared about once a second, and at the end.
  void compare();
  // For the records of another machine, whose clock is so far behind.
  [[nodiscard]] Timebase of_other_clock(std::int64_t behind_ns) const;

  [[nodiscard]] std::int64_t of_clock(std::int64_t time_ns) const {
    return time_ns - points_.front().time_ns;
  }
  // It needs two comparisons.
  [[nodiscard]] std::int64_t of_ticks(std::uint64_t ticks) const;

private:
  struct Point {
    std::uint64_t ticks = 0;
    std::int64_t time_ns = 0;
  };

  bool counts_cycles_;
  std::int64_t origin_unix_ns_;
  std::vector<Point> points_;
};

} // namespace ridgeline::capture
