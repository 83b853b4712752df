// A user's kernel with one config, as a unit. The user's text is left as it is, between the config's macros
// and what checks its parameters, and the compiler's messages keep its file and lines.
#pragma once

#include "core/task/user_kernel/kernel.h"

namespace ridgeline::measure {

// In C and C++ the unit also defines `ridgeline_kernel`, as core/runtime/runtime.h has it. Throws InputError.
[[nodiscard]] Unit unit_of(const SourceKernel& kernel, const Call& call, const Config& config);

} // namespace ridgeline::measure
