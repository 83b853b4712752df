#include "core/base/units.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace ridgeline {

std::string format_count(std::int64_t count) {
  std::string text = std::to_string(count);
  const std::size_t sign = count < 0 ? 1 : 0;
  for (std::size_t end = text.size(); end > sign + 3; end -= 3) {
    text.insert(end - 3, 1, ',');
  }
  return text;
}

std::string format_number(double value) {
  const double size = std::abs(value);
  if (size == 0 || !(size < 1e15) || size < 1e-4) {
    return fmt::format("{:.3g}", value);
  }
  if (size >= 99.95) {
    return format_count(std::llround(value));
  }
  // The factor sends 9.996 to "10.0" rather than "10.00".
  return fmt::format("{:.{}f}", value, 2 - static_cast<int>(std::floor(std::log10(size * 1.0005))));
}

std::string format_time(double time_s) {
  constexpr std::array units{"s", "ms", "µs", "ns"};
  std::size_t unit = 0;
  for (; time_s != 0 && std::abs(time_s) < 0.9995 && unit + 1 < units.size(); ++unit) {
    time_s *= 1000;
  }
  return format_number(time_s) + " " + units[unit];
}

std::string format_bytes(double bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) {
    bytes /= 1024;
  }
  return (unit == 0 ? format_count(std::llround(bytes)) : format_number(bytes)) + " " + units[unit];
}

std::string format_clock(double time_s) {
  const long long seconds = std::llround(std::clamp(time_s, 0.0, 1e15));
  if (seconds >= 3600) {
    return fmt::format("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  }
  return fmt::format("{}:{:02}", seconds / 60, seconds % 60);
}

} // namespace ridgeline
