#include "core/device/fleet/worker/object_cache.h"

#include "core/base/files/file.h"
#include "core/device/fleet/link/objects.h"

#include <fmt/core.h>

#include <fstream>
#include <sstream>
#include <unistd.h>

namespace ridgeline::fleet {
namespace {

namespace fs = std::filesystem;

constexpr auto kept_for = std::chrono::hours(7 * 24);

// Marks it as used. False if it is not there.
bool touch(const fs::path& path) {
  std::error_code error;
  fs::last_write_time(path, fs::file_time_type::clock::now(), error);
  return !error;
}

void prune(const fs::path& folder) {
  const auto oldest = fs::file_time_type::clock::now() - kept_for;
  std::error_code error;
  for (fs::directory_iterator at(folder, error); !error && at != fs::directory_iterator();
       at.increment(error)) {
    if (std::error_code gone; at->last_write_time(gone) < oldest && !gone) {
      fs::remove_all(at->path(), gone);
    }
  }
}

} // namespace

ObjectCache::ObjectCache(Connection& connection)
    : connection_(connection), folder_(fs::absolute(user_folder("XDG_CACHE_HOME", ".cache") / "objects")) {
  std::error_code error;
  if (fs::create_directories(folder_, error)) {
    fs::permissions(folder_, fs::perms::owner_all, error);
  }
  if (access(folder_.c_str(), W_OK) != 0) {
    throw InputError(fmt::format("cannot write in {}; XDG_CACHE_HOME names another place", folder_.string()));
  }
}

fs::path ObjectCache::fetch(const std::string& object) {
  if (!is_token(object)) {
    throw WorkError("a job names an object that cannot exist");
  }
  fs::path path = folder_ / object;
  if (touch(path)) {
    return path;
  }
  const std::lock_guard lock(fetching_);
  if (touch(path)) {
    return path;
  }
  prune(folder_);
  fs::create_directories(folder_);
  // Other workers may share the folder.
  const fs::path draft = folder_ / (new_token() + ".part");
  try {
    std::ofstream file(draft, std::ios::binary);
    if (!get_object(connection_, object, file)) {
      throw MissingObject("the fleet's object store has lost a file");
    }
    if (file.close(); !file) {
      throw WorkError(fmt::format("cannot write in {}; its disk may be full", folder_.string()));
    }
  } catch (const WorkError&) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw;
  }
  fs::rename(draft, path);
  return path;
}

std::string ObjectCache::read(const std::string& object) {
  return read_file(fetch(object));
}

fs::path ObjectCache::recreate_tree(const std::vector<SentFile>& files) {
  // The same files get the same folder, so that the build cache knows their kernels again.
  std::istringstream listing(measure::wire::encode(files));
  fs::path root = folder_ / ("files-" + object_name(listing).substr(0, 16));
  for (const SentFile& file : files) {
    const fs::path source = fetch(file.object);
    const fs::path path = mirrored(root, file.path);
    std::error_code error;
    fs::create_directories(path.parent_path());
    if (fs::create_hard_link(source, path, error); error && error != std::errc::file_exists) {
      fs::copy_file(source, path, fs::copy_options::skip_existing);
    }
  }
  touch(root);
  return root;
}

fs::path mirrored(const fs::path& root, const std::string& path) {
  return root / (fs::path("/") / path).lexically_normal().relative_path();
}

} // namespace ridgeline::fleet
