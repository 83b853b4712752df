// Kernel Tuner's cache file: a header, and under "cache" an entry for each config. Its times are in ms.
#pragma once

#include "core/library/importers/json_format.h"

namespace ridgeline::importers {

// For the text that stands in place of a time, such as "InvalidConfig".
[[nodiscard]] Status cache_status(const std::string& error);

[[nodiscard]] std::unique_ptr<JsonFormat> open_kernel_tuner_cache(JsonFile& file, const std::string& key);

} // namespace ridgeline::importers
