// The charts of the `html` report. Their colours come from its style sheet, but for the heat.
#pragma once

#include "core/library/store/records.h"
#include "core/tuner/analysis/columns.h"

namespace ridgeline::exporting {

// Every trial and the best so far, in GFLOPS or else as a share of the best's speed. There is an ok trial.
[[nodiscard]] std::string curve_svg(const store::Study& study, const analysis::Columns& columns);
// The best trial for each pair of two knobs' values, as a share of the best of all.
[[nodiscard]] std::string heatmap_svg(const analysis::Columns& columns, std::size_t across, std::size_t down);

} // namespace ridgeline::exporting
