// The library's tables, as the list of steps that builds them. A file's schema version is the number of steps
// it has had, so a new file and an old one take the same path.
#pragma once

#include "core/library/store/sqlite/sqlite.h"

#include <span>

namespace ridgeline::store {

// Only ever add to the end of this list.
[[nodiscard]] std::span<const char* const> migrations();

// 0 for a blank file. Throws InputError if it is someone else's, or is newer than `newest`.
[[nodiscard]] std::int64_t schema_version(Database& database, std::int64_t newest);

// Makes or migrates the tables in one transaction. With `keeps_backup` it first copies an older library to
// PATH.vN.backup. Throws as `schema_version` does, and then writes nothing.
void migrate(Database& database, std::span<const char* const> steps, bool keeps_backup);

} // namespace ridgeline::store
