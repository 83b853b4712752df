// Where a trial lies on its device's roofline.
#pragma once

#include "core/explain/ceilings.h"
#include "core/explain/traffic/traffic.h"

namespace ridgeline::analysis {

// The time that the level needs for its bytes; 0 if it has no ceiling.
[[nodiscard]] double level_time_s(const Level& level, const Ceilings& ceilings);
// The one that needs longest, which gives the trial its lowest roof. With no ceilings, the farthest that is
// used. Null if none is.
[[nodiscard]] const Level* tightest_level(const Traffic& traffic, const Ceilings& ceilings);

} // namespace ridgeline::analysis
