// The workers under one key as a device. Source text is built by the workers if they all have its compiler,
// so that builds scale with them. All else is built here, for their CPU.
#pragma once

#include "core/device/fleet/client/session.h"
#include "core/device/measure/local_device.h"

namespace ridgeline::fleet {

[[nodiscard]] std::unique_ptr<measure::Device> open_fleet_device(const Booking& booking, const Task& task,
                                                                 const measure::DeviceInfo& device,
                                                                 const measure::DeviceOptions& options);

// As measure::rematch.
[[nodiscard]] std::optional<measure::Rematch>
fleet_rematch(const Booking& booking, const Task& task, const measure::DeviceInfo& device,
              const measure::DeviceOptions& options, const Config& config, const Artefact& earlier,
              double time_s, bool earlier_first, const std::stop_token& stop);

} // namespace ridgeline::fleet
