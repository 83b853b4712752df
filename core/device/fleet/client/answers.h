// What a worker's answer means for a trial. A worker is another machine, so its figures are checked before a
// study trusts them.
#pragma once

#include "core/device/fleet/link/protocol.h"

namespace ridgeline::fleet {

// Completes a trial, whose build may have been the client's.
void add_answer(Trial& trial, Report answer);
// Less the placings that cannot be right.
[[nodiscard]] measure::RaceReply race_reply(const Report& answer, std::size_t entrants);

// An empty one in place of one that is damaged.
[[nodiscard]] Calibration sound(Calibration calibration);

} // namespace ridgeline::fleet
