// Names the compilers and drivers that make a task's kernels, so that a result can be told from one that they
// would no longer give.
#pragma once

#include "core/device/measure/devices.h"
#include "core/space/trial/isa.h"

namespace ridgeline::measure {

// $CC or $CXX, else cc or c++. For a foreign `isa`, the cross compiler.
[[nodiscard]] std::vector<std::string> host_compiler(Language language, const Isa* isa = nullptr);
// That command and all that it says of its version. Throws WorkError if it cannot run.
[[nodiscard]] std::string host_compiler_name(Language language, const Isa* isa = nullptr);

// One line, such as "LLVM 19.1.7". Empty if it cannot be told.
[[nodiscard]] std::string toolchain_of(const Task& task, const DeviceInfo& device);

} // namespace ridgeline::measure
