// The device that answers from a recording. It gives one config's recorded trial at a time, unchanged, so a
// strategy learns only what it asked for, and the same seed gives the same study.
#pragma once

#include "core/device/measure/devices.h"
#include "core/device/measure/problem.h"
#include "core/space/trial/recording.h"

namespace ridgeline::measure {

inline constexpr const char* replay_name = "replay";
// Study::check of recorded times.
inline constexpr const char* recorded_check = "None here: the times and the failures are recorded.";

// Its model is the recorded device.
[[nodiscard]] DeviceInfo replay_info(const Recording& recording);
// The prior is empty.
[[nodiscard]] Problem replay_problem(const Recording& recording);
[[nodiscard]] std::unique_ptr<Device> open_replay(std::shared_ptr<const Recording> recording);

} // namespace ridgeline::measure
