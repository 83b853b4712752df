// Builds configs and runs none, to learn what each takes of a GPU. It needs no GPU for CUDA.
#pragma once

#include "core/device/measure/devices.h"

#include <functional>

namespace ridgeline::measure {

// Builds what `next` gives until that is nothing, or until the limit. Each trial has no time: its status says
// whether it built and fits the device, and its metrics what it uses. Throws InputError.
void compile_only(const Task& task, const DeviceInfo& device, const DeviceOptions& options,
                  const std::function<std::optional<Config>()>& next,
                  const std::function<void(Trial)>& report, const Limit& limit);

} // namespace ridgeline::measure
