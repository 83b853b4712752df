// The `cuda` and `opencl` formats: the source that was measured, a launcher for it, and a C header.
#pragma once

#include "core/export/export.h"

namespace ridgeline::exporting {

// In the language of the study's kernel.
std::vector<std::filesystem::path> write_gpu_source(store::Library& library, const Order& order);

} // namespace ridgeline::exporting
