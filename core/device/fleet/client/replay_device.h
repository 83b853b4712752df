// A recorded space on workers that only wait, each for a share of the time that a trial once took. It shows
// how a fleet and a strategy scale, with no device.
#pragma once

#include "core/device/fleet/client/session.h"
#include "core/space/trial/recording.h"

namespace ridgeline::fleet {

[[nodiscard]] std::unique_ptr<measure::Device> open_fleet_replay(const Booking& booking,
                                                                 std::shared_ptr<const Recording> recording);

} // namespace ridgeline::fleet
