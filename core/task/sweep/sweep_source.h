// Puts a sweep's kernel together from the parts under sweeps/, for its pattern, language and type.
#pragma once

#include "core/task/sweep/sweep.h"
#include "core/task/user_kernel/kernel.h"

namespace ridgeline {

[[nodiscard]] SourceKernel sweep_kernel(const Sweep& sweep);

// The parts, by their files' names. The build copies them into the program.
[[nodiscard]] const std::map<std::string, std::string_view>& sweep_texts();

} // namespace ridgeline
