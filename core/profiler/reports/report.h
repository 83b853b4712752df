// Statistics of a trace, as tables of plain values that the command line and the window show alike.
#pragma once

#include "core/profiler/trace/trace.h"

#include <variant>

namespace ridgeline::trace {

using Cell = std::variant<std::monostate, std::int64_t, double, std::string>;

// A column's name carries its unit, and is the JSON field's.
struct Report {
  std::string name;
  std::vector<std::string> columns;
  std::vector<std::vector<Cell>> rows;
};

struct Question {
  // An event counts, whole, if it starts in this range. Busy and idle time are cut to it.
  std::int64_t from_ns = INT64_MIN;
  std::int64_t to_ns = INT64_MAX;
  bool short_names =
      false; // Kernels lose their namespaces, template arguments and parameters, and so may merge.
  std::size_t max_gaps = 10;

  [[nodiscard]] bool admits(const Event& event) const {
    return event.start_ns >= from_ns && event.start_ns < to_ns;
  }
};

struct ReportKind {
  std::string name;
  std::string summary;
  Report (*make)(const Trace&, const Question&) = nullptr;
};

[[nodiscard]] const std::vector<ReportKind>& report_kinds();
// Throws InputError on an unknown name.
[[nodiscard]] const ReportKind& find_report(const std::string& name);

// That of the kernels if there are any, else of the NVTX ranges, else of all spans.
[[nodiscard]] Report first_report(const Trace& trace, const Question& question);

[[nodiscard]] std::string heading_of(const std::string& column);
// With its unit, to three significant digits.
[[nodiscard]] std::string cell_text(const std::string& column, const Cell& cell);

// Each kernel's total in `trace` beside that in `other`, the largest change first.
[[nodiscard]] Report compare_kernels(const Trace& trace, const Trace& other, const Question& question);

} // namespace ridgeline::trace
