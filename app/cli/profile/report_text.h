// A trace's report as a table, CSV or JSON.
#pragma once

#include "core/profiler/reports/report.h"

namespace ridgeline::cli {

void print_report(const trace::Report& report);
[[nodiscard]] std::string report_csv(const trace::Report& report);
[[nodiscard]] std::string report_json(const trace::Report& report, const trace::Trace& trace);

} // namespace ridgeline::cli
