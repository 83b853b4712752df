// Takes a config from one space to another: another shape's, another target's, or another release's.
#pragma once

#include "core/device/measure/devices.h"
#include "core/device/measure/problem.h"

namespace ridgeline::study {

// The valid config that is most like it.
[[nodiscard]] Config fitted(const std::vector<Knob>& knobs, const Config& config,
                            const measure::Problem& problem);
// The same from its text, as `--config` takes it.
[[nodiscard]] Config fitted(const std::string& config, const measure::Problem& problem);

} // namespace ridgeline::study
