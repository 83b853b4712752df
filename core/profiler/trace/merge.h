// Puts several traces, such as the ranks of one job, on one timeline by their wall clocks.
#pragma once

#include "core/profiler/trace/trace.h"

namespace ridgeline::trace {

// Each process's name gains its trace's title. A trace that does not know the wall clock starts with the
// others.
[[nodiscard]] Trace merged(std::span<const Trace> traces, std::span<const std::string> titles);

} // namespace ridgeline::trace
