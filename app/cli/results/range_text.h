// The study of a range of sizes, for people.
#pragma once

#include "core/tuner/study/range/range_report.h"

namespace ridgeline::cli {

// Each line of its report, with its label.
[[nodiscard]] std::vector<std::pair<std::string, std::string>> range_lines(const store::Study& study,
                                                                           const study::RangeReport& report);
// A row for each size that was measured.
void print_points(store::Library& library, const store::Study& study);

} // namespace ridgeline::cli
