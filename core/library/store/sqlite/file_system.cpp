#include "core/library/store/sqlite/file_system.h"

#include "core/base/text.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>

namespace ridgeline::store {
namespace {

constexpr std::array network_types{"9p",    "afs",  "beegfs", "ceph",     "cifs",  "dvs",
                                   "gfs2",  "gpfs", "lustre", "nfs",      "nfs4",  "ocfs2",
                                   "panfs", "smb3", "vboxsf", "virtiofs", "wekafs"};
constexpr std::array types_without_locks{"fuse.gcsfuse", "fuse.gvfsd-fuse", "fuse.rclone",
                                         "fuse.s3fs",    "fuse.sshfs",      "pvfs2"};
constexpr std::array options_without_locks{"local_lock=all", "local_lock=posix", "localflock",
                                           "nobrl",          "noflock",          "nolock"};

// A space is written as \040.
std::string unescaped(std::string text) {
  for (std::size_t at = 0; (at = text.find('\\', at)) != std::string::npos && at + 3 < text.size(); ++at) {
    text.replace(at, 4, 1, static_cast<char>(std::strtol(text.substr(at + 1, 3).c_str(), nullptr, 8)));
  }
  return text;
}

Sharing sharing_of_mount(const std::string& type, const std::string& options) {
  if (std::ranges::count(types_without_locks, type) > 0) {
    return Sharing::network_without_locks;
  }
  // Any FUSE file system may be a network's.
  if (std::ranges::count(network_types, type) == 0 && type != "fuse" && !type.starts_with("fuse.")) {
    return Sharing::local;
  }
  return std::ranges::any_of(
             split(options, ','),
             [](const std::string& option) { return std::ranges::count(options_without_locks, option) > 0; })
             ? Sharing::network_without_locks
             : Sharing::network;
}

} // namespace

Sharing sharing_in(std::string_view mounts, const std::filesystem::path& path) {
  Sharing sharing = Sharing::local;
  std::size_t longest = 0;
  for (const std::string& line : split(mounts, '\n')) {
    const std::vector<std::string> fields = split(line, ' '); // Device, mount point, type and options.
    if (fields.size() < 4) {
      continue;
    }
    // Of two mounts on one folder, the later hides the earlier.
    const std::string folder = fields[1] == "/" ? "/" : unescaped(fields[1]) + "/";
    if (folder.size() >= longest && (path.string() + "/").starts_with(folder)) {
      longest = folder.size();
      sharing = sharing_of_mount(fields[2], fields[3]);
    }
  }
  return sharing;
}

Sharing sharing_of(const std::filesystem::path& path) {
  std::ostringstream mounts;
  mounts << std::ifstream("/proc/self/mounts").rdbuf();
  return sharing_in(mounts.str(), path);
}

} // namespace ridgeline::store
