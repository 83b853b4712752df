// Makes a task of a file that describes a user's kernel: a source with comment lines, or a T1 problem.
#pragma once

#include "core/task/task.h"

#include <filesystem>

namespace ridgeline {

// Whether a task's first word is a file's name. An operator's name wins over a file of that name, which can
// be given as ./NAME.
[[nodiscard]] bool names_file(const std::string& word);

// A T1 problem, or what looks like a kernel's source, described or not.
[[nodiscard]] bool is_kernel_file(const std::filesystem::path& path);

// Builds and runs nothing. `keys` give new values to the description's constants. Throws InputError.
[[nodiscard]] Task read_kernel_task(const std::filesystem::path& path,
                                    const std::map<std::string, std::string>& keys);

} // namespace ridgeline
