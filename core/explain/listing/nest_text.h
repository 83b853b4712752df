// A plan's loops as pseudo-code, with each loop's turns and the knobs that shape it.
#pragma once

#include "core/compiler/schedule/gpu/plan.h"

namespace ridgeline::analysis {

[[nodiscard]] std::string nest_text(const schedule::gpu::GpuPlan& plan);

} // namespace ridgeline::analysis
