#include "core/library/store/sqlite/opening.h"

#include "core/base/files/file.h"
#include "core/library/store/schema.h"
#include "core/library/store/sqlite/snapshot.h"
#include "core/library/store/sqlite/study_locks.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <cstring>
#include <fcntl.h>
#include <functional>
#include <random>
#include <unistd.h>

namespace ridgeline::store {
namespace {

namespace fs = std::filesystem;
using Access = Database::Access;

// A file server sees its own disk as local. This file tells it that other machines use the library.
fs::path network_mark(const fs::path& library) {
  return fs::weakly_canonical(library).string() + "-network";
}

void create(const fs::path& library, const fs::path& file) {
  if (!Descriptor(::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666))) {
    throw SqliteError(library, SQLITE_CANTOPEN, fmt::format("{}: {}", file.string(), std::strerror(errno)));
  }
}

// Changing the kind of journal is the one step at which SQLite does not wait for others.
void retry_while_busy(int max_tries, const std::function<void()>& step) {
  for (int tries = 0;; ++tries) {
    try {
      step();
      return;
    } catch (const SqliteError& error) {
      if (error.code != SQLITE_BUSY || tries == max_tries) {
        throw;
      }
      usleep(std::random_device()() % 2000);
    }
  }
}

// With the file to itself, SQLite needs no shared memory to empty the log.
void leave_write_ahead_log(const fs::path& path) {
  try {
    retry_while_busy(1000, [&] {
      if (uses_write_ahead_log(path)) {
        Database database(path, Access::shared_over_network);
        database.stop_waiting();
        database.execute("PRAGMA locking_mode = EXCLUSIVE");
        static_cast<void>(schema_version(database, std::ssize(migrations())));
        database.execute("PRAGMA journal_mode = DELETE");
      }
    });
  } catch (const SqliteError& error) {
    if (error.code != SQLITE_BUSY) {
      throw;
    }
    throw SqliteError(path, error.code,
                      "another process has it open with a write-ahead log, which is not safe over a network; "
                      "close that one first");
  }
}

Database open_for_writing(const fs::path& path, Sharing sharing) {
  if (sharing == Sharing::network_without_locks) {
    throw SqliteError(path, SQLITE_NOLFS,
                      "its network file system does not share locks between machines; use --db or "
                      "RIDGELINE_DB to name a library on another disk");
  }
  std::error_code ignored;
  const bool is_networked = sharing == Sharing::network || fs::exists(network_mark(path), ignored);
  Database database(path, is_networked ? Access::shared_over_network : Access::shared);
  if (database.read_only()) {
    throw SqliteError(path, SQLITE_READONLY, "the file is read-only");
  }
  if (is_networked) {
    leave_write_ahead_log(path);
  }
  // Nothing is made beside someone else's file.
  static_cast<void>(schema_version(database, std::ssize(migrations())));
  create(path, StudyLocks::path_for(path));
  if (!is_networked) {
    retry_while_busy(10'000, [&] { database.execute("PRAGMA journal_mode = WAL"); });
  } else if (!fs::exists(network_mark(path), ignored)) {
    create(path, network_mark(path));
  }
  migrate(database, migrations(), true);
  database.execute("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON");
  return database;
}

Database open_for_reading(const fs::path& path, const SqliteError& why) {
  std::error_code error;
  if (fs::file_size(path, error) == 0 || error) {
    throw SqliteError(why);
  }
  Database snapshot = take_snapshot(path);
  snapshot.forbid_writes(why.cause);
  return snapshot;
}

} // namespace

Database open_library_file(const fs::path& path, Sharing sharing) {
  try {
    try {
      return open_for_writing(path, sharing);
    } catch (const SqliteError& error) {
      return open_for_reading(path, error);
    }
  } catch (const SqliteError& error) {
    throw InputError(fmt::format("cannot open the library {}: {}", path.string(), error.cause));
  }
}

} // namespace ridgeline::store
