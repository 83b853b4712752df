// Whether a result was made by a code generator, compiler, driver or source that this machine no longer has.
#pragma once

#include "core/device/measure/devices.h"
#include "core/library/store/records.h"

namespace ridgeline::results {

// It remembers what it has asked of drivers and files, so make one for each listing.
class Staleness {
public:
  // What has changed, as in "its kernel has been changed". Empty if nothing has, and for recorded times. The
  // compiler and driver of a device that this machine lacks are not judged. An outline of the study will do.
  [[nodiscard]] std::string cause(const store::Study& study);

private:
  [[nodiscard]] const std::optional<Task>& kernel_task(const std::string& text);
  [[nodiscard]] const std::optional<measure::DeviceInfo>& device(const std::string& name);

  std::map<std::string, std::optional<Task>> tasks_;
  std::map<std::string, std::optional<measure::DeviceInfo>> devices_;
};

} // namespace ridgeline::results
