// What `export --format json` writes. Its header comes before its "trials".
#pragma once

#include "core/library/importers/json_format.h"

namespace ridgeline::importers {

[[nodiscard]] std::unique_ptr<JsonFormat> open_study_json(JsonFile& file, const std::string& key);

} // namespace ridgeline::importers
