// Reads a user's kernel again from the files that its study keeps. They are written to a temporary folder, so
// that the usual readers and compilers serve.
#pragma once

#include "core/task/task.h"
#include "core/task/user_kernel/kernel.h"

namespace ridgeline {

// `text` is the Task::text. The kernel's fingerprint is the one given. Throws InputError or WorkError.
[[nodiscard]] Task restore_kernel_task(const std::string& text, const std::string& fingerprint,
                                       const std::vector<SourceFile>& files);

// The first of a kernel's flags, if any, that might make a C compiler run another program or write a file.
[[nodiscard]] std::optional<std::string> unsafe_flag(const SourceKernel& kernel);

} // namespace ridgeline
