// A worker's copies of objects, on its disk, so that each is fetched once. Any thread may use it.
#pragma once

#include "core/device/fleet/link/connection.h"
#include "core/device/fleet/link/protocol.h"

#include <mutex>

namespace ridgeline::fleet {

// The client must send it again.
class MissingObject : public WorkError {
public:
  using WorkError::WorkError;
};

class ObjectCache {
public:
  // Throws InputError if there is no folder for it.
  explicit ObjectCache(Connection& connection);

  // Both throw MissingObject and LinkError.
  [[nodiscard]] std::string read(const std::string& object);
  // Gives a folder that stands for the client's root folder, with these files in it.
  [[nodiscard]] std::filesystem::path recreate_tree(const std::vector<SentFile>& files);

private:
  std::filesystem::path fetch(const std::string& object);

  Connection& connection_;
  std::filesystem::path folder_;
  std::mutex fetching_;
};

// Where a path of the client's is under such a folder.
[[nodiscard]] std::filesystem::path mirrored(const std::filesystem::path& root, const std::string& path);

} // namespace ridgeline::fleet
