// Whether a device's hardware counters can be read, found out before a study depends on them.
#pragma once

#include "core/device/measure/devices.h"

namespace ridgeline::measure {

// The cause, and the remedy if there is one. Empty if they can. On a GPU it counts a small kernel.
[[nodiscard]] std::optional<std::string> why_no_counters(const DeviceInfo& device);
[[nodiscard]] bool has_counters(const Trial& trial);

} // namespace ridgeline::measure
