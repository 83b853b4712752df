// The `lib` format for several studies of one operator: a library that picks its kernel by the shape that it
// is given and by the CPU's instructions.
#pragma once

#include "core/export/export.h"

namespace ridgeline::exporting {

std::vector<std::filesystem::path> write_family(store::Library& library, const Order& order);

} // namespace ridgeline::exporting
