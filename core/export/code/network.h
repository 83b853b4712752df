// The `lib` format for a whole network: its kernels, its plan and its weights in one library.
#pragma once

#include "core/export/export.h"

namespace ridgeline::exporting {

std::vector<std::filesystem::path> write_network(store::Library& library, const Order& order);

} // namespace ridgeline::exporting
