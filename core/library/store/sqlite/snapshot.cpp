#include "core/library/store/sqlite/snapshot.h"

#include "core/library/store/schema.h"
#include "core/library/store/sqlite/database_lock.h"
#include "core/library/store/sqlite/wal_index.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <cstring>
#include <sys/stat.h>

namespace ridgeline::store {
namespace {

namespace fs = std::filesystem;
using Access = Database::Access;

void copy_checked(Database source, Database& copy) {
  if (schema_version(source, std::ssize(migrations())) == 0) {
    throw InputError(source.path().string() + " is empty");
  }
  copy.copy_from(source);
}

// Gives false if a writer was in the way.
bool try_to_copy(const fs::path& path, Database& copy) {
  DatabaseLock lock(Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC)));
  if (!lock.file()) {
    throw SqliteError(path, SQLITE_CANTOPEN, std::strerror(errno));
  }
  // While this is held, the kind of journal cannot change, and neither the log nor its index can be deleted.
  // A file system with no locks at all gives another error, and has no writers.
  if (lock.raise_to(SQLITE_LOCK_SHARED) == SQLITE_BUSY) {
    return false;
  }
  const std::string whole = fs::canonical(path);
  std::error_code ignored;
  if (!uses_write_ahead_log(path) && fs::exists(whole + "-journal", ignored)) {
    // SQLite must judge whether a writer died in a commit, and it needs the locks for that.
    lock.lower_to(SQLITE_LOCK_NONE);
    copy_checked(Database(path, Access::shared_over_network), copy);
    return true;
  }
  const Descriptor index(::open((whole + "-shm").c_str(), O_RDONLY | O_CLOEXEC));
  if (!index && errno != ENOENT) {
    throw SqliteError(path, SQLITE_CANTOPEN, whole + "-shm: " + std::strerror(errno));
  }
  if (index && lock_result(set_lock(index, writer_and_checkpoint_bytes, Lock::shared)) == SQLITE_BUSY) {
    return false;
  }
  copy_checked(
      Database(path, fs::exists(whole + "-wal", ignored) ? Access::file_and_log : Access::file_alone), copy);
  // With no index there was nothing to lock, but a writer that came meanwhile has made one.
  return index || !fs::exists(whole + "-shm", ignored);
}

} // namespace

bool uses_write_ahead_log(const fs::path& path) {
  constexpr std::int64_t version_offset = 19;
  return read_part(path, version_offset, 1) == "\2";
}

std::string stamp_of(const fs::path& path) {
  std::error_code ignored;
  const std::string whole = fs::canonical(path, ignored);
  std::string stamp;
  for (const std::string& file : {whole, whole + "-wal"}) {
    // Even a reader may make an empty log.
    if (struct stat status{}; stat(file.c_str(), &status) == 0 && status.st_size > 0) {
      stamp += fmt::format("{} {}.{} ", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    }
  }
  return stamp;
}

Database take_snapshot(const fs::path& path) {
  Database copy(path, Access::temporary);
  for (int tries = 0; !try_to_copy(path, copy); ++tries) {
    if (!wait_for_turn(tries)) {
      throw SqliteError(path, SQLITE_BUSY, "another process has kept it locked for a minute");
    }
  }
  migrate(copy, migrations(), false);
  return copy;
}

} // namespace ridgeline::store
