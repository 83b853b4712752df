// Finds the processes of a capture that are still running after the program has ended, such as daemons.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace ridgeline::capture {

// Those that record into this event buffer folder or may yet do so, each as "NAME (process ID)".
[[nodiscard]] std::vector<std::string> survivors(const std::filesystem::path& event_buffer_folder);

} // namespace ridgeline::capture
