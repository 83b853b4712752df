// Reads a recorded space: a Kernel Tuner cache or a T4 file, plain or gzip. The content says which it is.
#pragma once

#include "core/trial/recording.h"

#include <memory>

namespace ridgeline::formats {

// It has at least one trial. Throws InputError, naming the file and the place in it.
[[nodiscard]] std::shared_ptr<const Recording> read_recording(const std::filesystem::path& path);

} // namespace ridgeline::formats
