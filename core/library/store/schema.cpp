#include "core/library/store/schema.h"

#include "core/base/files/own_files.h"
#include "core/base/text.h"
#include "core/library/store/backup.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <array>

namespace ridgeline::store {
namespace {

constexpr const char* version_1 = R"(
CREATE TABLE spaces (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  knobs TEXT NOT NULL UNIQUE -- JSON: [{name, values, help}]
);
CREATE TABLE studies (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  parent INTEGER REFERENCES studies,
  created_unix_s REAL NOT NULL,
  task TEXT NOT NULL,
  title TEXT NOT NULL,
  flops REAL,
  device TEXT NOT NULL,
  device_model TEXT NOT NULL,
  isa TEXT NOT NULL,
  threads INTEGER NOT NULL,
  l1_bytes INTEGER NOT NULL,
  l2_bytes INTEGER NOT NULL,
  l3_bytes INTEGER NOT NULL,
  generator TEXT NOT NULL,
  space INTEGER NOT NULL REFERENCES spaces,
  space_size REAL NOT NULL,
  space_size_exact INTEGER NOT NULL,
  strategy TEXT NOT NULL,
  seed INTEGER NOT NULL, -- The bits of an unsigned number.
  jobs INTEGER NOT NULL,
  objective TEXT NOT NULL,
  number INTEGER NOT NULL,
  repeat INTEGER NOT NULL,
  min_repeat_ms REAL NOT NULL,
  flush_cache INTEGER NOT NULL,
  timeout_s REAL NOT NULL,
  build_timeout_s REAL NOT NULL,
  recorded INTEGER NOT NULL,
  request TEXT NOT NULL DEFAULT 'run',
  trials INTEGER NOT NULL DEFAULT 0,
  ok INTEGER NOT NULL DEFAULT 0,
  budget_trials INTEGER,
  budget_time_s REAL,
  budget_early_stop INTEGER,
  state TEXT NOT NULL DEFAULT 'running',
  message TEXT NOT NULL DEFAULT '',
  answer_check TEXT NOT NULL DEFAULT '',
  peak_gflops REAL,
  vendor TEXT NOT NULL DEFAULT '',
  vendor_time_s REAL,
  wall_s REAL NOT NULL DEFAULT 0,
  best_trial INTEGER,
  best_config TEXT,
  best_time_s REAL,
  best_ci_s REAL,
  best_raced INTEGER,
  best_vendor_time_s REAL,
  options TEXT NOT NULL DEFAULT '{}', -- JSON: {name: text}
  transfer INTEGER NOT NULL DEFAULT 1,
  model TEXT NOT NULL DEFAULT '',
  fingerprint TEXT NOT NULL DEFAULT '',
  kernel TEXT NOT NULL DEFAULT '',
  narrowing TEXT NOT NULL DEFAULT '[]', -- JSON: [[knob, [position]]]
  more_trials INTEGER,
  more_time_s REAL
);
CREATE INDEX studies_by_task ON studies (task, device);
CREATE TABLE trials (
  study INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
  number INTEGER NOT NULL,
  config TEXT NOT NULL, -- JSON: for each knob, the position of its value.
  status TEXT NOT NULL,
  time_s REAL,
  ci_s REAL,
  samples_s BLOB NOT NULL, -- Little-endian doubles.
  metrics TEXT, -- JSON: {name: number}
  log TEXT NOT NULL,
  worker TEXT NOT NULL,
  propose_s REAL NOT NULL,
  build_s REAL NOT NULL,
  check_s REAL NOT NULL,
  measure_s REAL NOT NULL,
  wall_s REAL NOT NULL,
  PRIMARY KEY (study, number)
) WITHOUT ROWID;
CREATE TABLE queue (
  id INTEGER PRIMARY KEY,
  study INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
  config TEXT NOT NULL,
  UNIQUE (study, config)
);
CREATE TABLE artefacts (
  study INTEGER PRIMARY KEY REFERENCES studies ON DELETE CASCADE,
  isa TEXT NOT NULL,
  object BLOB NOT NULL,
  source TEXT NOT NULL
);
)";

constexpr const char* version_2 = R"(
ALTER TABLE studies ADD COLUMN bytes REAL;
ALTER TABLE studies ADD COLUMN gpu TEXT NOT NULL DEFAULT ''; -- JSON: a GPU's limits.
ALTER TABLE artefacts ADD COLUMN unit TEXT NOT NULL DEFAULT ''; -- JSON: how to build and launch `source`.
)";

constexpr const char* version_3 = R"(
ALTER TABLE studies ADD COLUMN toolchain TEXT NOT NULL DEFAULT '';
ALTER TABLE studies ADD COLUMN origin TEXT NOT NULL DEFAULT '';
ALTER TABLE studies ADD COLUMN format TEXT NOT NULL DEFAULT '';
ALTER TABLE studies ADD COLUMN workload TEXT NOT NULL DEFAULT '';
ALTER TABLE studies ADD COLUMN tags TEXT NOT NULL DEFAULT ''; -- Words, parted by spaces.
ALTER TABLE studies ADD COLUMN deleted INTEGER NOT NULL DEFAULT 0;
CREATE INDEX studies_by_fingerprint ON studies (fingerprint);
CREATE INDEX studies_by_space ON studies (space);
CREATE INDEX studies_by_parent ON studies (parent);
ALTER TABLE artefacts ADD COLUMN image BLOB NOT NULL DEFAULT x''; -- What `source` was compiled to.
CREATE TABLE records ( -- The lines of an imported log.
  study INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
  number INTEGER NOT NULL, -- Of its trial.
  hash INTEGER NOT NULL, -- Of what the line says, however it is spelt.
  line TEXT NOT NULL
);
CREATE UNIQUE INDEX records_by_trial ON records (study, number, hash);
)";

constexpr const char* version_4 = R"(
ALTER TABLE studies ADD COLUMN accuracy TEXT NOT NULL DEFAULT 'default';
ALTER TABLE studies ADD COLUMN vendor_ci_s REAL NOT NULL DEFAULT 0;
ALTER TABLE studies ADD COLUMN busy INTEGER NOT NULL DEFAULT 0;
ALTER TABLE studies ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;
CREATE TABLE texts ( -- Studies share a row for each distinct text.
  id INTEGER PRIMARY KEY,
  hash TEXT NOT NULL,
  content BLOB NOT NULL
);
CREATE INDEX texts_by_hash ON texts (hash);
CREATE TABLE sources ( -- The files that a user's kernel was read from.
  study INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
  path TEXT NOT NULL,
  text INTEGER NOT NULL REFERENCES texts, -- Of a data file, only its header.
  bytes INTEGER NOT NULL, -- Of the whole file.
  PRIMARY KEY (study, path)
) WITHOUT ROWID;
CREATE INDEX sources_by_text ON sources (text);
)";

[[noreturn]] void refuse_foreign(const std::filesystem::path& path) {
  throw InputError(fmt::format("{} is not a Ridgeline library; name another file", path.string()));
}

// One statement, so that all three figures come from one moment, while others may be making the same file.
std::int64_t checked_version(Database& database, std::int64_t newest) {
  Query header = database.query("SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
                                "FROM pragma_application_id, pragma_user_version");
  header.step();
  const std::int64_t id = header.integer();
  const std::int64_t version = header.integer();
  const bool blank = header.integer() == 0 && id == 0 && version == 0;
  if (!blank && (id != library_application_id || version < 1)) {
    refuse_foreign(database.path());
  }
  if (version > newest) {
    throw InputError(
        fmt::format("the library {} is from a newer Ridgeline (schema {}; this release reads up to "
                    "{}); upgrade, or name another file",
                    database.path().string(), version, newest));
  }
  return version;
}

// The caller holds the write lock, under which only a second connection can make the copy.
void back_up(const std::filesystem::path& path, std::int64_t version) {
  const std::string backup = fmt::format("{}.v{}.backup", path.string(), version);
  Database source(path);
  try {
    write_backup(source, backup, false);
  } catch (const InputError& error) {
    throw SqliteError(path, SQLITE_CANTOPEN,
                      fmt::format("it must be copied to {} before it is migrated, but {}", backup,
                                  split(error.what(), ';').front()));
  }
}

} // namespace

std::span<const char* const> migrations() {
  static constexpr std::array steps{version_1, version_2, version_3, version_4};
  return steps;
}

std::int64_t schema_version(Database& database, std::int64_t newest) {
  try {
    std::error_code ignored;
    // SQLite takes a file of one byte for an empty one, and would overwrite it.
    if (std::filesystem::file_size(database.path(), ignored) == 1) {
      refuse_foreign(database.path());
    }
    return checked_version(database, newest);
  } catch (const SqliteError& error) {
    if (error.code == SQLITE_NOTADB) {
      refuse_foreign(database.path());
    }
    throw;
  }
}

void migrate(Database& database, std::span<const char* const> steps, bool keeps_backup) {
  const auto newest = std::ssize(steps);
  if (schema_version(database, newest) == newest) {
    return;
  }
  Transaction transaction(database);
  const std::int64_t version = checked_version(database, newest);
  if (keeps_backup && version > 0 && version < newest) {
    back_up(database.path(), version);
  }
  for (const char* step : steps.subspan(version)) {
    database.execute(step);
  }
  database.execute(
      fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", library_application_id, newest));
  transaction.commit();
}

} // namespace ridgeline::store
