// Copies a library to a file, for `library backup` and before a migration.
#pragma once

#include "core/library/store/sqlite/sqlite.h"

namespace ridgeline::store {

// The copy takes its name only once it is whole. It may replace a library that is not in use, and with
// `force` any other file. Throws InputError for an unfit path, and SqliteError.
void write_backup(Database& database, const std::filesystem::path& to, bool force);

} // namespace ridgeline::store
