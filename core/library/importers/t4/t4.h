// The T4 format of tuning results: under "results", an entry for each config, with no list of the knobs.
#pragma once

#include "core/library/importers/json_format.h"

namespace ridgeline::importers {

// For an invalidity other than "correct".
[[nodiscard]] Status t4_status(const std::string& invalidity);

[[nodiscard]] std::unique_ptr<JsonFormat> open_t4(JsonFile& file, const std::string& key);

} // namespace ridgeline::importers
