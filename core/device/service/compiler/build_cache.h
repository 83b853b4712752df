// Builds of source text, kept on disk under ridgeline/builds in the XDG cache folder. It never fails: an
// entry that cannot be read or written is built again. RIDGELINE_NO_CACHE=1 turns it off.
#pragma once

#include "core/space/trial/unit.h"

#include <filesystem>
#include <functional>

namespace ridgeline::measure {

class BuildCache {
public:
  // Removes the entries that were used longest ago, down to `max_bytes`.
  explicit BuildCache(std::int64_t max_bytes = 1 << 30);

  // All that decides a build: `compiler`, the unit, and the content of each header that it includes. Empty if
  // those cannot be told, as when a macro names a header. `system_headers` is asked only if some are not on
  // the unit's own include paths, and gives a text that changes whenever those do, or nothing if it cannot.
  [[nodiscard]] std::optional<std::string>
  key_of(const std::string& compiler, const Unit& unit,
         const std::function<std::optional<std::string>()>& system_headers) const;

  [[nodiscard]] std::optional<std::string> find(const std::string& key) const;
  void keep(const std::string& key, const std::string& value) const;

private:
  [[nodiscard]] std::filesystem::path path_of(const std::string& key) const;

  std::filesystem::path folder_; // Empty if it is off.
};

} // namespace ridgeline::measure
