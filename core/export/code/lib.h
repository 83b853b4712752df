// The `lib` format: a kernel, the runtime and three entry points, linked by the system's tools into libraries
// that need no Ridgeline.
#pragma once

#include "core/export/export.h"

namespace ridgeline::exporting {

// Writes nothing to the folder until all has been built.
std::vector<std::filesystem::path> write_lib(store::Library& library, const Order& order);

} // namespace ridgeline::exporting
