// The CSV of CUTLASS's profiler. Each row is one kernel on one problem, and its time is in ms.
#pragma once

#include "core/library/importers/csv/table_columns.h"

namespace ridgeline::importers {

// Empty unless these are its headings.
[[nodiscard]] std::optional<Columns> cutlass_columns(const std::vector<std::string>& headings);

} // namespace ridgeline::importers
