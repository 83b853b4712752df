#include "core/device/service/compiler/build_cache.h"

#include "core/base/files/file.h"
#include "core/base/version.h"
#include "core/device/measure/workers/messages.h"
#include "core/task/user_kernel/headers.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::measure {
namespace {

namespace fs = std::filesystem;

// Raise it when the same unit would be built or stored in another way.
constexpr int layout = 2;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

fs::path cache_folder() {
  const std::string xdg = variable("XDG_CACHE_HOME");
  const std::string home = variable("HOME");
  if (!variable("RIDGELINE_NO_CACHE").empty() || (!xdg.starts_with('/') && home.empty())) {
    return {};
  }
  return (xdg.starts_with('/') ? fs::path(xdg) : fs::path(home) / ".cache") / "ridgeline/builds";
}

void prune(const fs::path& folder, std::int64_t max_bytes) {
  std::vector<std::tuple<fs::file_time_type, std::int64_t, fs::path>> entries;
  std::error_code error;
  for (fs::directory_iterator at(folder, error); !error && at != fs::directory_iterator();
       at.increment(error)) {
    std::error_code gone;
    const auto bytes = static_cast<std::int64_t>(at->file_size(gone));
    entries.emplace_back(at->last_write_time(gone), gone ? 0 : bytes, at->path());
  }
  std::ranges::sort(entries, std::greater());
  for (const auto& [time, bytes, path] : entries) {
    max_bytes -= bytes;
    if (max_bytes < 0) {
      fs::remove(path, error);
    }
  }
}

// Such a flag brings in a file that is not found by following #include lines.
bool names_a_file(const std::string& flag) {
  return !flag.starts_with('-') || flag == "-I" || flag.starts_with("-i") || flag.starts_with("-L") ||
         flag.starts_with("--include") || flag.starts_with("--pre-include") || flag.starts_with("-Wl,") ||
         flag.starts_with("-fprofile") || (flag.starts_with("-l") && flag != "-lm" && flag != "-lineinfo");
}

bool embeds_a_file(const std::string& text) {
  return text.find(".incbin") != std::string::npos || text.find("#embed") != std::string::npos;
}

} // namespace

BuildCache::BuildCache(std::int64_t max_bytes) : folder_(cache_folder()) {
  if (std::error_code ignored; !folder_.empty()) {
    fs::create_directories(folder_, ignored);
    prune(folder_, max_bytes);
  }
}

std::optional<std::string>
BuildCache::key_of(const std::string& compiler, const Unit& unit,
                   const std::function<std::optional<std::string>()>& system_headers) const {
  const IncludedHeaders headers = included_headers(unit.source, unit.flags);
  if (folder_.empty() || !headers.is_complete || std::ranges::any_of(unit.flags, names_a_file) ||
      embeds_a_file(unit.source) || embeds_a_file(headers.content)) {
    return std::nullopt;
  }
  const std::optional<std::string> system = headers.has_system_headers ? system_headers() : "";
  if (!system) {
    return std::nullopt;
  }
  return fmt::format("{} {} {}\n{}\n", layout, version(), compiler,
                     std::hash<std::string>()(headers.content + *system)) +
         wire::encode(unit);
}

fs::path BuildCache::path_of(const std::string& key) const {
  return folder_ / fmt::format("{:016x}", std::hash<std::string>()(key));
}

// An entry is its whole key, its value and the value's hash, so neither a collision nor damage can pass.
std::optional<std::string> BuildCache::find(const std::string& key) const {
  std::error_code ignored;
  if (folder_.empty() || !fs::exists(path_of(key), ignored)) {
    return std::nullopt;
  }
  try {
    const auto parts = wire::decode<std::vector<std::string>>(read_file(path_of(key)));
    if (parts.size() == 3 && parts[0] == key &&
        parts[2] == std::to_string(std::hash<std::string>()(parts[1]))) {
      fs::last_write_time(path_of(key), fs::file_time_type::clock::now(), ignored);
      return parts[1];
    }
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
  return std::nullopt;
}

void BuildCache::keep(const std::string& key, const std::string& value) const {
  try {
    if (!folder_.empty()) {
      write_file(path_of(key),
                 wire::encode(std::vector{key, value, std::to_string(std::hash<std::string>()(value))}));
    }
  } catch (const InputError&) {
    return;
  }
}

} // namespace ridgeline::measure
