// Recognises the files that Ridgeline writes. It goes by their content, which survives a copy, a checkout and
// a change of machine, as a list of written paths would not. A new kind of output needs a line in
// own_files.cpp.
#pragma once

#include <filesystem>

namespace ridgeline {

// The number in a library's SQLite header: "Rdgl".
inline constexpr std::int64_t library_application_id = 0x5264676c;

// Whether it is one of Ridgeline's exports, traces, models, reports, arrays, screenshots or manual pages.
[[nodiscard]] bool is_own_output(const std::filesystem::path& file);
[[nodiscard]] bool is_library_file(const std::filesystem::path& file);

} // namespace ridgeline
