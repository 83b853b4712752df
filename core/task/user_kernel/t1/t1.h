// Reads a T1 tuning problem, as Kernel Tuner and KTT write it. docs/t1.md gives the rules.
#pragma once

#include "core/task/user_kernel/description.h"

namespace ridgeline {

// Reads only as far as the first member that tells. False for a file that cannot be read.
[[nodiscard]] bool is_t1(const std::filesystem::path& path);

// Both throw InputError, with the file and the line. The first needs no kernel.
[[nodiscard]] Space read_t1_space(const std::filesystem::path& path);
[[nodiscard]] SourceKernel read_t1_kernel(const std::filesystem::path& path, Overrides overrides,
                                          const Root& root = nullptr);

} // namespace ridgeline
