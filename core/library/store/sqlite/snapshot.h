// Reads a library without writing anything, not even the files that SQLite keeps beside it. This is how one
// on a read-only or full disk is opened, and how one is merged.
#pragma once

#include "core/library/store/sqlite/sqlite.h"

namespace ridgeline::store {

// Whether the file's header says that it has a write-ahead log, rather than a rollback journal.
[[nodiscard]] bool uses_write_ahead_log(const std::filesystem::path& path);

// A text that changes with each commit to the library.
[[nodiscard]] std::string stamp_of(const std::filesystem::path& path);

// A private copy of the library as it is now, migrated to today's schema. Writers wait while it is made.
// Throws InputError if the file is no library, and SqliteError.
[[nodiscard]] Database take_snapshot(const std::filesystem::path& path);

} // namespace ridgeline::store
