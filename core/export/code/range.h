// The `lib`, `cuda` and `opencl` formats for the study of a range of sizes: one export whose `run` takes the
// sizes, and calls the kernel of the piece that holds them.
#pragma once

#include "core/export/export.h"

namespace ridgeline::exporting {

std::vector<std::filesystem::path> write_range(store::Library& library, const Order& order);

} // namespace ridgeline::exporting
