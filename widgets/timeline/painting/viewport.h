// Which part of a trace's time is on show, and where. Times stay integers until the left edge has been taken
// from them, since a double cannot hold nanoseconds from 1970.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ridgeline::widgets {

struct TimeRange {
  std::int64_t from_ns = 0;
  std::int64_t to_ns = 0;

  [[nodiscard]] std::int64_t length_ns() const { return to_ns - from_ns; }
  bool operator==(const TimeRange&) const = default;
};

struct Viewport {
  static constexpr double min_span_ns = 10;

  TimeRange bounds{0, 1}; // It never leaves these.
  std::int64_t from_ns = 0;
  double fraction_ns = 0; // The left edge is this much after `from_ns`; under 1.
  double span_ns = 1;
  double width = 1; // In pixels, which count from the left edge.

  [[nodiscard]] double x_of(std::int64_t time_ns) const {
    const auto offset_ns =
        static_cast<std::int64_t>(static_cast<std::uint64_t>(time_ns) - static_cast<std::uint64_t>(from_ns));
    return (static_cast<double>(offset_ns) - fraction_ns) * (width / span_ns);
  }
  // Rounded down.
  [[nodiscard]] std::int64_t time_at(double x) const;
  [[nodiscard]] TimeRange shown() const { return {from_ns, time_at(width) + 1}; }
  [[nodiscard]] bool shows_all() const { return span_ns >= static_cast<double>(bounds.length_ns()); }

  void pan(double pixels);
  // The time at `x` stays there. A factor over 1 zooms in.
  void zoom(double factor, double x);
  // With this share of its length to spare on each side.
  void show(const TimeRange& range, double margin = 0);
};

struct Ruler {
  struct Tick {
    std::int64_t time_ns = 0;
    std::string label;
  };
  std::string base; // What the labels count from, such as "12.345 s". Empty for the trace's start.
  std::vector<Tick> ticks;
};

// Round times from the trace's start, at least `gap` pixels apart.
[[nodiscard]] Ruler ruler_of(const Viewport& viewport, double gap);
// In seconds, with every digit that is not a trailing zero: "12.000 345 s".
[[nodiscard]] std::string exact_time(std::int64_t time_ns);
// To three digits: "9.29 ms".
[[nodiscard]] std::string rough_time(std::int64_t time_ns);

} // namespace ridgeline::widgets
