// Whether a device can run a task at all.
#pragma once

#include "core/device/measure/devices.h"

namespace ridgeline::measure {

// Throws InputError if the task is in a language that the device does not run, or does not fit in its memory.
void check_fits(const Task& task, const DeviceInfo& device);

} // namespace ridgeline::measure
