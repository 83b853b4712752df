// The worker's side of a heat.
#pragma once

#include "core/network/run/messages.h"

namespace ridgeline::network {

// A call that hangs ends the process. Throws WorkError.
[[nodiscard]] HeatResult run_heat(const Heat& heat);

} // namespace ridgeline::network
