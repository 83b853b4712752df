// Kernel Tuner's cache file: a header, and under "cache" an entry for each config. Its times are in ms.
#pragma once

#include "core/library/importers/recording_builder.h"

namespace ridgeline::importers {

// For the text that stands in place of a time, such as "InvalidConfig".
[[nodiscard]] Status cache_status(const std::string& error);

// Gives the builder its knobs, if the members of the file that are read so far name them.
[[nodiscard]] bool read_cache_header(const Json& header, RecordingBuilder& builder);
void read_cache_entry(const Json& entry, RecordingBuilder& builder);

} // namespace ridgeline::importers
