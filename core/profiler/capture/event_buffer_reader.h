// Reads one process's file of the event buffer into events.
#pragma once

#include "core/profiler/capture/timebase.h"
#include "core/profiler/trace/builder.h"

#include <filesystem>

namespace ridgeline::capture {

// The program may have been killed at any moment, or have written over its own records.
void read_event_buffer(const std::filesystem::path& path, const Timebase& timebase, trace::Builder& builder);

} // namespace ridgeline::capture
