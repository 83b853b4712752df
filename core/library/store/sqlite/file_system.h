// How a library's file system shares it, which decides what SQLite can do safely there.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace ridgeline::store {

enum class Sharing : std::uint8_t {
  local,
  // Other machines see its locks but not its mapped memory, which a write-ahead log needs.
  network,
  // Other machines do not even see its locks, so no write is safe.
  network_without_locks,
};

// `mounts` is the text of /proc/self/mounts, and `path` is canonical.
[[nodiscard]] Sharing sharing_in(std::string_view mounts, const std::filesystem::path& path);
[[nodiscard]] Sharing sharing_of(const std::filesystem::path& path);

} // namespace ridgeline::store
