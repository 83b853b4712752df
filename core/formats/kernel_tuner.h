// Kernel Tuner's cache file: a header, and under "cache" an entry for each config. Its times are in ms.
#pragma once

#include "core/formats/recording_builder.h"

namespace ridgeline::formats {

// Gives the builder its knobs, if the members of the file that are read so far name them.
[[nodiscard]] bool read_cache_header(const Json& header, RecordingBuilder& builder);
void read_cache_entry(const Json& entry, RecordingBuilder& builder);

} // namespace ridgeline::formats
