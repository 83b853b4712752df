// Reads the space of a T1 tuning problem, as Kernel Tuner and KTT write it. docs/t1.md gives the rules.
#pragma once

#include "core/space/space.h"

#include <filesystem>

namespace ridgeline::formats {

// Reads only as far as the first member that tells. False for a file that cannot be read.
[[nodiscard]] bool is_t1(const std::filesystem::path& path);

// Throws InputError, with the file and the line.
[[nodiscard]] Space read_t1_space(const std::filesystem::path& path);

} // namespace ridgeline::formats
