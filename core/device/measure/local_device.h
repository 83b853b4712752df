// This machine's CPU or one of its GPUs as a device: some builders and one runner. On the CPU,
// builds overlap timing only where the kernel's threads leave a core for each builder; otherwise the two take
// turns.
#pragma once

#include "core/device/measure/devices.h"

namespace ridgeline::measure {

[[nodiscard]] std::unique_ptr<Device> open_local_device(const Task& task, const DeviceInfo& device,
                                                        const DeviceOptions& options);

struct Rematch {
  Trial trial;                 // The config as it builds today.
  std::optional<double> ratio; // Its time over the earlier build's. Empty if either is not ok.
};

// Builds and checks a config, and times it for `time_s` in turn with an earlier build, in a runner of their
// own. `earlier_first` swaps their places in memory and in the order. Empty if it was stopped. Throws
// WorkError.
[[nodiscard]] std::optional<Rematch> rematch(const Task& task, const DeviceInfo& device,
                                             const DeviceOptions& options, const Config& config,
                                             const Artefact& earlier, double time_s, bool earlier_first,
                                             const std::stop_token& stop);

} // namespace ridgeline::measure
