// From a CPU's plan to the loop IR, by a list of passes. docs/compiler.md follows one task through them.
#pragma once

#include "core/compiler/ir/ir.h"
#include "core/compiler/lower/passes_text.h"
#include "core/compiler/schedule/cpu/plan.h"

namespace ridgeline::lower {

[[nodiscard]] ir::Module lower(const schedule::CpuPlan& plan, const Observer& observe = {});

// The loops as a person wants to read them: with packing and prefetches, before edges get code of their own.
[[nodiscard]] std::string loops_text(const schedule::CpuPlan& plan);
// The whole IR after each pass that changed it, under a heading.
[[nodiscard]] std::string passes_text(const schedule::CpuPlan& plan);

} // namespace ridgeline::lower
