#include "core/profiler/capture/survivors.h"

#include "core/base/error.h"
#include "core/base/files/file.h"
#include "core/base/text.h"

#include <fmt/core.h>

#include <unistd.h>

namespace ridgeline::capture {

// A daemon has left the program's tree, its session and its descriptors, but its environment still names the
// folder. One that writes its title over its environment has the folder's control page mapped, if it records.
std::vector<std::string> survivors(const std::filesystem::path& event_buffer_folder) {
  const std::string mark = event_buffer_folder.filename();
  std::vector<std::string> found;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const std::optional<std::int64_t> process = parse_integer(entry.path().filename().string());
    const auto names_folder = [&](const char* file) {
      return read_file(entry.path() / file).find(mark) != std::string::npos;
    };
    try {
      if (process && *process != getpid() && (names_folder("environ") || names_folder("maps"))) {
        found.push_back(fmt::format("{} (process {})", trim(read_file(entry.path() / "comm")), *process));
      }
    } catch (const InputError&) {
      continue; // It has ended, or it is another user's.
    }
  }
  return found;
}

} // namespace ridgeline::capture
