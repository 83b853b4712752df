// Figures as people read them: three significant digits and a unit, whatever the locale.
#pragma once

#include <cstdint>
#include <string>

namespace ridgeline {

// "0.0123", "9.29", "231", "13,638": whole digits are never dropped.
[[nodiscard]] std::string format_number(double value);
// "4,362"
[[nodiscard]] std::string format_count(std::int64_t count);
// "9.29 ms"
[[nodiscard]] std::string format_time(double time_s);
// "1.25 MiB"
[[nodiscard]] std::string format_bytes(double bytes);
// "0:22", "1:02:03"
[[nodiscard]] std::string format_clock(double time_s);

} // namespace ridgeline
