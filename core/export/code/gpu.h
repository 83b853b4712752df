// The `cuda` and `opencl` formats: the source that was measured, a launcher for it, and a C header.
#pragma once

#include "core/export/code/fields.h"
#include "core/tuner/study/range/range_report.h"

namespace ridgeline::exporting {

// In the language of the study's kernel.
std::vector<std::filesystem::path> write_gpu_source(store::Library& library, const Order& order);

// The same for any number of kernels, each of which serves some pieces of the task's ranges. `fields` are
// those of its interface.
std::vector<std::filesystem::path> write_gpu_kernels(const Order& order, const store::Study& study,
                                                     Fields fields, const std::vector<Unit>& kernels,
                                                     const std::vector<study::Piece>& pieces);

} // namespace ridgeline::exporting
