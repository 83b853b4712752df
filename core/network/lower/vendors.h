// Which vendor library could take a task, and what it is told of it.
#pragma once

#include "core/device/measure/devices.h"

namespace ridgeline::network {

// Such as "oneDNN"; empty if the device has none for this task.
[[nodiscard]] std::string vendor_for(const std::string& task, const measure::DeviceInfo& device);
// An rl_product, as a step's numbers.
[[nodiscard]] std::vector<std::int64_t> product_numbers(const std::string& task);

} // namespace ridgeline::network
