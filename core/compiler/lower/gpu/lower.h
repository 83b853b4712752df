// From a GPU's plan to the IR that codegen/c prints. Each pass has a file, whose header shows what it does.
#pragma once

#include "core/compiler/lower/lower.h"
#include "core/compiler/schedule/gpu/plan.h"

namespace ridgeline::lower::gpu {

using schedule::gpu::GpuPlan;

[[nodiscard]] ir::Module lower(const GpuPlan& plan, const Observer& observe = {});

// As for a CPU.
[[nodiscard]] std::string loops_text(const GpuPlan& plan);
[[nodiscard]] std::string passes_text(const GpuPlan& plan);

} // namespace ridgeline::lower::gpu
