// The CSV of Google Benchmark. A row's name, such as BM_Blur/1024/tile:8/real_time, holds the benchmark, its
// arguments and how it was run. Each row has its own unit, and repetitions are followed by their statistics.
#pragma once

#include "core/library/importers/csv/table_tasks.h"

namespace ridgeline::importers {

// Empty unless these are its headings.
[[nodiscard]] std::optional<Columns> google_benchmark_columns(const std::vector<std::string>& headings);
// As `read_recordings` gives them. Throws InputError.
[[nodiscard]] std::vector<Recording> read_google_benchmark(TableRows& rows, const TableOptions& options,
                                                           Recording& file, const TrialSink& sink);

} // namespace ridgeline::importers
