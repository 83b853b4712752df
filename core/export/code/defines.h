// A config as a C header, for building a kernel outside Ridgeline as it was measured.
#pragma once

#include "core/export/export.h"

namespace ridgeline::exporting {

// Throws InputError.
[[nodiscard]] std::string defines_text(store::Library& library, const Order& order);

} // namespace ridgeline::exporting
