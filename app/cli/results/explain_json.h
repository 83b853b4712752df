// What `explain --json` prints. Scripts rely on these fields: add to them freely, and rename none.
#pragma once

#include "core/explain/explain.h"

namespace ridgeline::cli {

// `trials` go on the roofline.
[[nodiscard]] std::string explanation_json(const store::Study& study,
                                           const analysis::StaticAnalysis& static_analysis,
                                           const analysis::Explanation& explanation,
                                           const analysis::Ceilings& ceilings,
                                           const std::vector<Trial>& trials);
[[nodiscard]] std::string listing_json(const store::Study& study, std::int64_t trial,
                                       std::optional<std::int64_t> against, const analysis::Listing& listing);

} // namespace ridgeline::cli
