// Asks the workers about a kernel's code. Each call runs one to its end, and throws WorkError.
#pragma once

#include "core/compiler/codegen/llvm/machine_code/inner_loop.h"
#include "core/space/config.h"
#include "core/space/trial/target.h"
#include "core/task/task.h"

namespace ridgeline::measure {

[[nodiscard]] codegen::Reading read_machine_code(const codegen::ReadRequest& request);
// A user's C or C++ kernel, as the shared library that a runner loads.
[[nodiscard]] std::string compile_library(const Task& task, const Target& target, const Config& config);
// It needs NVRTC, and no GPU.
[[nodiscard]] std::string ptx_of(const Unit& unit, const Target& target);

} // namespace ridgeline::measure
