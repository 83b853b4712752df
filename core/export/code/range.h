// The `lib` format for the study of a range of sizes: one library whose `run` takes the sizes, and calls the
// kernel of the piece that holds them.
#pragma once

#include "core/export/export.h"

namespace ridgeline::exporting {

std::vector<std::filesystem::path> write_range(store::Library& library, const Order& order);

} // namespace ridgeline::exporting
