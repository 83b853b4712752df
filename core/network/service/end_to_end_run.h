// The worker's side of an end-to-end run.
#pragma once

#include "core/network/run/messages.h"

namespace ridgeline::network {

// A call that hangs ends the process. Throws WorkError.
[[nodiscard]] RunResult run_end_to_end(const EndToEndRun& end_to_end_run);

} // namespace ridgeline::network
