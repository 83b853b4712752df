// Devices on other machines. `core/device/fleet` is a higher layer, so a program hands it to this one as it
// starts, and `find_device` and `open_device` then serve "fleet:KEY" as they do any other name.
#pragma once

#include "core/device/measure/local_device.h"
#include "core/space/trial/recording.h"

namespace ridgeline::measure {

// Any thread may call it.
class Remote {
public:
  virtual ~Remote() = default;

  // Throws InputError.
  [[nodiscard]] virtual DeviceInfo find(const std::string& name) = 0;
  [[nodiscard]] virtual std::unique_ptr<Device> open(const Task& task, const DeviceInfo& device,
                                                     const DeviceOptions& options) = 0;
  // On workers that stand in for the recorded device.
  [[nodiscard]] virtual std::unique_ptr<Device> open_replay(const std::string& name,
                                                            std::shared_ptr<const Recording> recording) = 0;
  [[nodiscard]] virtual std::optional<Rematch> rematch(const Task& task, const DeviceInfo& device,
                                                       const DeviceOptions& options, const Config& config,
                                                       const Artefact& earlier, double time_s,
                                                       bool earlier_first, const std::stop_token& stop) = 0;
};

void set_remote(std::shared_ptr<Remote> remote);
// Throws InputError in a program that has set none.
[[nodiscard]] std::shared_ptr<Remote> remote();

} // namespace ridgeline::measure
