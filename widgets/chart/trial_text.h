// Trials as the charts put them in words and in CSV.
#pragma once

#include "core/library/store/records.h"

#include <QString>

namespace ridgeline::widgets {

class Selection;

// "GFLOPS", "time", or "recorded time"
[[nodiscard]] QString result_name(const store::Study& study);
// "Trial 12 · 231 GFLOPS · 9.29 ms"
[[nodiscard]] QString describe_trial(const store::Study& study, const Trial& trial);

// "812 GiB/s · 64 registers · 50% occupancy", and the user's own metrics.
[[nodiscard]] std::string describe_metrics(const Trial& trial);

[[nodiscard]] std::string csv_value(const Value& value);
// Those that the filter passes.
[[nodiscard]] std::string trials_csv(const Selection& selection);

} // namespace ridgeline::widgets
