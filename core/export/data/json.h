// Studies, trials and spaces as JSON, for the `json` format and for the command line. Scripts rely on these
// fields: add to them freely, and rename none. Each function gives one value on one line.
#pragma once

#include "core/network/tune/layer_report.h"
#include "core/results/nearest.h"
#include "core/tuner/study/builds.h"

namespace ridgeline::exporting {

[[nodiscard]] std::string summary_json(const store::Study& study);
// The same, with a network's layers.
[[nodiscard]] std::string network_json(const store::Study& study, const network::LayerReport& layer_report);
// The same, with whatever its kind adds: a network's layers, or a range's pieces and points.
[[nodiscard]] std::string report_json(store::Library& library, const store::Study& study);
// The same, with why it is stale.
[[nodiscard]] std::string result_json(const store::Study& study, const std::string& stale_cause);
[[nodiscard]] std::string offer_json(const std::string& task, const results::Offer& offer);
[[nodiscard]] std::string trial_json(const store::Study& study, const Trial& trial);
[[nodiscard]] std::string space_json(const std::vector<Knob>& knobs, const SpaceSize& size);
[[nodiscard]] std::string builds_json(const std::string& task, const study::Builds& builds);

// All that the library keeps of a study, but for its kernel. It has a line for each trial.
[[nodiscard]] std::string study_json(store::Library& library, const store::Study& study);

} // namespace ridgeline::exporting
