#include "core/library/store/backup.h"

#include "core/base/files/outputs.h"

#include <fmt/core.h>

namespace ridgeline::store {

void write_backup(Database& database, const std::filesystem::path& to, bool force) {
  std::error_code ignored;
  if (equivalent(to, database.path(), ignored)) {
    throw InputError(to.string() + " is the library itself; name another file");
  }
  const std::optional<std::filesystem::path> target = target_of(to);
  if (!target) {
    throw InputError(fmt::format("cannot write {}: it is not a regular file", to.string()));
  }
  // SQLite would apply such a log to the new file.
  for (const char* log : {"-wal", "-journal"}) {
    if (std::filesystem::exists(target->string() + log, ignored)) {
      throw InputError(to.string() + " is a library that is in use; name another file");
    }
  }
  Outputs outputs({.force = force, .libraries = true});
  try {
    database.vacuum_into(outputs.add(to).draft_path());
  } catch (const SqliteError& failure) {
    throw SqliteError(database.path(), failure.code,
                      fmt::format("cannot copy it to {}: {}", to.string(), failure.cause));
  }
  outputs.commit();
}

} // namespace ridgeline::store
