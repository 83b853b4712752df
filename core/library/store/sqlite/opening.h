// Opens a library's file in the way that its disk allows: with a write-ahead log on a local disk, with a
// rollback journal over a network, and as a snapshot where it cannot be written.
#pragma once

#include "core/library/store/sqlite/file_system.h"
#include "core/library/store/sqlite/sqlite.h"

namespace ridgeline::store {

// Makes or migrates the library, and makes its lock file. Throws InputError if it cannot even be read.
[[nodiscard]] Database open_library_file(const std::filesystem::path& path, Sharing sharing);

} // namespace ridgeline::store
