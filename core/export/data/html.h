// The `html` format: one file with no scripts, which fetches nothing.
#pragma once

#include "core/export/export.h"

namespace ridgeline::exporting {

[[nodiscard]] std::string html_text(store::Library& library, const Order& order);

} // namespace ridgeline::exporting
