// Reads a kernel that is described in its own comments. docs/own-kernels.md gives the syntax.
#pragma once

#include "core/task/user_kernel/description.h"

namespace ridgeline {

// `path` is absolute. Throws InputError, with the file and the line.
[[nodiscard]] SourceKernel read_commented_kernel(const std::filesystem::path& path, Overrides overrides,
                                                 const Root& root = nullptr);

} // namespace ridgeline
