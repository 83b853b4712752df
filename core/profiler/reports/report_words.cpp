// A report's headings and cells, as people read them.
#include "core/base/units.h"
#include "core/profiler/reports/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ridgeline::trace {

std::string heading_of(const std::string& column) {
  std::string heading = column == "gib_s"         ? "GiB/s"
                        : column.ends_with("_ns") ? column.substr(0, column.size() - 3)
                                                  : column;
  if (heading.ends_with("percent")) {
    heading.replace(heading.size() - 7, 7, "%");
  }
  std::ranges::replace(heading, '_', ' ');
  return heading;
}

std::string cell_text(const std::string& column, const Cell& cell) {
  if (const auto* text = std::get_if<std::string>(&cell)) {
    return *text;
  }
  if (std::holds_alternative<std::monostate>(cell)) {
    return {};
  }
  const auto* whole = std::get_if<std::int64_t>(&cell);
  const double value = whole != nullptr ? static_cast<double>(*whole) : std::get<double>(cell);
  if (column.ends_with("_ns")) {
    return value == 0 ? "0"
                      : (value < 0               ? "-"
                         : column == "change_ns" ? "+"
                                                 : "") +
                            format_time(std::abs(value) * 1e-9);
  }
  return column.ends_with("bytes")     ? format_bytes(value)
         : column.ends_with("percent") ? fmt::format("{:.1f}", value)
         : whole != nullptr            ? format_count(*whole)
                                       : format_number(value);
}

} // namespace ridgeline::trace
