// Reads a recorded space for a command, and tells the user of whatever in the file was left out.
#pragma once

#include "core/space/trial/recording.h"

#include <memory>

namespace ridgeline::cli {

[[nodiscard]] std::shared_ptr<const Recording> read_recorded_space(const std::string& path);

} // namespace ridgeline::cli
