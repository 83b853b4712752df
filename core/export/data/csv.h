// The `csv` format: a row for each trial, and a column for each knob.
#pragma once

#include "core/library/store/library.h"

namespace ridgeline::exporting {

// Quoted where needed, and with a ' before anything that a spreadsheet would take for a formula.
[[nodiscard]] std::string csv_text(std::string_view text);

[[nodiscard]] std::string study_csv(store::Library& library, const store::Study& study);

// A table of what a cost model sees: a row for each trial, and a column for each feature.
[[nodiscard]] std::string features_heading(const FeatureSet& features);
[[nodiscard]] std::string features_rows(store::Library& library, const store::Study& study,
                                        const FeatureSet& features);

} // namespace ridgeline::exporting
