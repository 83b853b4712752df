#include "app/cli/profile/report_text.h"

#include "app/cli/output.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/export/data/csv.h"
#include "core/profiler/trace/loose_json.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::cli {
namespace {

using trace::Cell;

// `text` quotes a text, and `none` stands for a cell with no value.
std::string exact(const Cell& cell, std::string (*text)(std::string_view), const char* none) {
  return std::visit(
      [&]<typename T>(const T& held) -> std::string {
        if constexpr (std::is_same_v<T, std::string>) {
          return text(held);
        } else if constexpr (std::is_arithmetic_v<T>) {
          return fmt::format("{}", held);
        }
        return none;
      },
      cell);
}

} // namespace

// Names can be a thousand characters long, so texts come last. The spread of sizes is left to CSV and JSON.
void print_report(const trace::Report& report) {
  if (report.rows.empty()) {
    tell(fmt::format("The trace has nothing for the report {}\n", report.name));
    return;
  }
  std::vector<std::size_t> shown;
  for (std::size_t column = 1; column <= report.columns.size(); ++column) {
    if (!report.columns[column % report.columns.size()].ends_with("_bytes")) {
      shown.push_back(column % report.columns.size());
    }
  }
  std::vector<std::string> headings;
  for (const std::size_t column : shown) {
    const bool is_text = std::ranges::any_of(report.rows, [&](const std::vector<Cell>& row) {
      return std::holds_alternative<std::string>(row[column]);
    });
    headings.push_back((is_text ? "" : ">") + trace::heading_of(report.columns[column]));
  }
  Table table(headings);
  for (const std::vector<Cell>& row : report.rows) {
    std::vector<std::string> cells;
    cells.reserve(shown.size());
    for (const std::size_t column : shown) {
      cells.push_back(trace::cell_text(report.columns[column], row[column]));
    }
    table.add(std::move(cells));
  }
  table.print();
}

std::string report_csv(const trace::Report& report) {
  std::string text = join(report.columns, ",") + "\n";
  for (const std::vector<Cell>& row : report.rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      text += exact(row[column], exporting::csv_text, "") + (column + 1 < row.size() ? "," : "\n");
    }
  }
  return text;
}

std::string report_json(const trace::Report& report, const trace::Trace& trace) {
  std::vector<std::string> rows;
  for (const std::vector<Cell>& row : report.rows) {
    std::string& text = rows.emplace_back("\n{");
    for (std::size_t column = 0; column < row.size(); ++column) {
      text += fmt::format("\"{}\":{}{}", report.columns[column], exact(row[column], trace::json_text, "null"),
                          column + 1 < row.size() ? ',' : '}');
    }
  }
  std::vector<std::string> warnings;
  for (const trace::Warning& warning : trace.warnings) {
    warnings.push_back(
        fmt::format(R"({{"text":{},"count":{}}})", trace::json_text(warning.text), warning.count));
  }
  return fmt::format(R"({{"report":"{}","events":{},"duration_ns":{},"warnings":[{}],"rows":[{}]}})"
                     "\n",
                     report.name, trace.events(), trace.last_ns - trace.first_ns, join(warnings, ","),
                     join(rows, ","));
}

} // namespace ridgeline::cli
