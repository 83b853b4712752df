#include "widgets/state/control/file_kind.h"

#include "core/base/error.h"
#include "core/profiler/importers/traces.h"
#include "core/results/import.h"

namespace ridgeline::widgets {

bool looks_like_library(const std::filesystem::path& path) {
  // Nsight Systems exports SQLite too.
  return results::is_database(path) && !importers::is_trace(path);
}

std::optional<std::filesystem::path> library_among(const std::vector<std::filesystem::path>& paths) {
  for (const std::filesystem::path& path : paths) {
    if (std::error_code error; !is_regular_file(path, error) || file_size(path, error) == 0) {
      throw InputError("cannot open " + path.string() + ": it is missing, empty or not a file");
    }
    if (!looks_like_library(path)) {
      continue;
    }
    if (paths.size() > 1) {
      throw InputError(path.string() + " is a library, which opens by itself; open the other files after it");
    }
    const store::Library checked(path);
    return absolute(path);
  }
  return std::nullopt;
}

} // namespace ridgeline::widgets
