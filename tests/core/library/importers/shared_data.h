// Real files from other tools, which the project does not hold. A test that reads them skips without them.
#pragma once

#include <cstdlib>
#include <filesystem>

namespace ridgeline::importers {

inline std::filesystem::path shared_data() {
  const char* named = std::getenv("RIDGELINE_DATA");
  return named == nullptr ? SHARED_DATA : named;
}

} // namespace ridgeline::importers
