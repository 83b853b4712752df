// Reads and writes traces. A file's kind is found from its content, and reading never changes it.
#pragma once

#include "core/base/files/outputs.h"
#include "core/profiler/trace/trace.h"

#include <filesystem>
#include <functional>

namespace ridgeline::importers {

// Hears the share that is done, from 0 to 1, on the reading thread. It may throw to cancel.
using Progress = std::function<void(double)>;

// Whether the file starts as one of the kinds below does. It reads only a little, and never throws.
[[nodiscard]] bool is_trace(const std::filesystem::path& path);

// A damaged file gives what could be read, with warnings. These throw InputError if nothing could.
[[nodiscard]] trace::Trace read_trace(const std::filesystem::path& path, const Progress& progress = {});
// On one timeline, by their wall clocks.
[[nodiscard]] trace::Trace read_traces(const std::vector<std::filesystem::path>& paths,
                                       const Progress& progress = {});

[[nodiscard]] trace::Trace read_native(const std::filesystem::path& path);
[[nodiscard]] trace::Trace read_chrome(const std::filesystem::path& path, const Progress& progress);
[[nodiscard]] trace::Trace read_nsys(const std::filesystem::path& path, const Progress& progress);

// All throw InputError.
void write_native(const trace::Trace& trace, const std::filesystem::path& path,
                  const Overwrite& overwrite = {});
void write_chrome(const trace::Trace& trace, const std::filesystem::path& path,
                  const Overwrite& overwrite = {});
// Chrome's JSON if the name ends in .json, and otherwise the native format.
void write_trace(const trace::Trace& trace, const std::filesystem::path& path, const Overwrite& overwrite);

inline constexpr std::string_view native_magic = "Ridgeline trace\n";

} // namespace ridgeline::importers
