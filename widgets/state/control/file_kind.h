// Tells a library from the other files that the window opens, by its content.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

namespace ridgeline::widgets {

[[nodiscard]] bool looks_like_library(const std::filesystem::path& path);

// The absolute path of the library, if one of them is. Throws InputError if a file is missing or empty, if
// the library cannot be opened, or if it does not come alone.
[[nodiscard]] std::optional<std::filesystem::path>
library_among(const std::vector<std::filesystem::path>& paths);

} // namespace ridgeline::widgets
