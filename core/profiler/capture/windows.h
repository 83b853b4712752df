// Cuts a capture down to the times that were asked for.
#pragma once

#include "core/profiler/capture/profile.h"

namespace ridgeline::capture {

// Keeps, whole, each event that overlaps a wanted time, and the GPU work that such a call launched.
[[nodiscard]] trace::Trace wanted_part(trace::Trace whole, const Options& options);

} // namespace ridgeline::capture
