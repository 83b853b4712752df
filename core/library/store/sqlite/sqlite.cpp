#include "core/library/store/sqlite/sqlite.h"

#include "core/library/store/sqlite/vfs.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <cstring>
#include <unistd.h>

namespace ridgeline::store {
namespace {

constexpr int busy_wait_us = 500;
constexpr int busy_tries = 120'000;

// A temporary database spills to a file beyond this size.
constexpr int temporary_memory_kib = 512 << 10;

// An absolute path is never taken for ":memory:" or a URI.
std::string name_for(const std::filesystem::path& path, Database::Access access) {
  const std::string whole = std::filesystem::absolute(path);
  if (access != Database::Access::file_alone) {
    return access == Database::Access::temporary ? "" : whole;
  }
  std::string uri = "file://";
  for (const unsigned char c : whole) {
    uri += c == '/' ? "/" : fmt::format("%{:02x}", c);
  }
  return uri + "?immutable=1";
}

} // namespace

// SQLite's own handler backs off to 100 ms, which lets busier writers starve one that has waited longer.
bool wait_for_turn(int tries) {
  usleep(busy_wait_us);
  return tries < busy_tries;
}

void Database::fail() const {
  const int code = sqlite3_errcode(handle_.get());
  if (code == SQLITE_READONLY && !read_only_cause_.empty()) {
    throw InputError(fmt::format("the library {} can be read, but it cannot be written: {}", path_.string(),
                                 read_only_cause_));
  }
  const int system = sqlite3_system_errno(handle_.get());
  const bool from_system = (code == SQLITE_CANTOPEN || code == SQLITE_IOERR) && system != 0;
  throw SqliteError(path_, code,
                    std::string(sqlite3_errmsg(handle_.get())) +
                        (from_system ? std::string(" (") + std::strerror(system) + ")" : ""));
}

Query::~Query() {
  sqlite3_reset(statement_);
  sqlite3_clear_bindings(statement_);
}

Query& Query::bound(int result) {
  if (result != SQLITE_OK) {
    database_.fail();
  }
  return *this;
}

Query& Query::bind_integer(const char* name, std::int64_t value) {
  return bound(sqlite3_bind_int64(statement_, sqlite3_bind_parameter_index(statement_, name), value));
}

Query& Query::bind(const char* name, double value) {
  return bound(sqlite3_bind_double(statement_, sqlite3_bind_parameter_index(statement_, name), value));
}

Query& Query::bind(const char* name, std::string_view text) {
  return bound(sqlite3_bind_text64(statement_, sqlite3_bind_parameter_index(statement_, name),
                                   text.empty() ? "" : text.data(), text.size(), SQLITE_TRANSIENT,
                                   SQLITE_UTF8));
}

Query& Query::bind(const char* name, Blob blob) {
  return bound(sqlite3_bind_blob64(statement_, sqlite3_bind_parameter_index(statement_, name),
                                   blob.bytes.empty() ? "" : blob.bytes.data(), blob.bytes.size(),
                                   SQLITE_TRANSIENT));
}

bool Query::step() {
  column_ = 0;
  const int result = sqlite3_step(statement_);
  if (result != SQLITE_ROW && result != SQLITE_DONE) {
    database_.fail();
  }
  return result == SQLITE_ROW;
}

std::int64_t Query::integer() {
  return sqlite3_column_int64(statement_, column_++);
}

double Query::real() {
  return sqlite3_column_double(statement_, column_++);
}

std::string Query::bytes() {
  // A connection has one thread, so its values need no protection.
  sqlite3_value* value = sqlite3_column_value(statement_, column_++);
  const auto* data = static_cast<const char*>(sqlite3_value_blob(value));
  return data == nullptr ? std::string() : std::string(data, sqlite3_value_bytes(value));
}

bool Query::skip_null() {
  const bool null = sqlite3_column_type(statement_, column_) == SQLITE_NULL;
  column_ += null ? 1 : 0;
  return null;
}

std::optional<std::int64_t> Query::optional_integer() {
  return skip_null() ? std::nullopt : std::optional(integer());
}

std::optional<double> Query::optional_real() {
  return skip_null() ? std::nullopt : std::optional(real());
}

void Database::Close::operator()(sqlite3* handle) const {
  sqlite3_close_v2(handle);
}

void Database::Close::operator()(sqlite3_stmt* statement) const {
  sqlite3_finalize(statement);
}

Database::Database(std::filesystem::path path, Access access) : path_(std::move(path)) {
  const bool takes_no_locks = access == Access::file_and_log || access == Access::file_alone;
  const int flags =
      takes_no_locks ? SQLITE_OPEN_READONLY | SQLITE_OPEN_URI : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  sqlite3* handle = nullptr;
  const int result =
      sqlite3_open_v2(name_for(path_, access).c_str(), &handle, flags | SQLITE_OPEN_NOMUTEX,
                      takes_no_locks ? "unix-none" : vfs_name(access != Access::shared_over_network));
  handle_.reset(handle);
  if (result != SQLITE_OK) {
    fail();
  }
  sqlite3_busy_handler(handle, [](void*, int tries) { return wait_for_turn(tries) ? 1 : 0; }, nullptr);
  if (access == Access::file_and_log) {
    // SQLite then indexes the log in its own memory, and leaves the log as it is.
    execute("PRAGMA locking_mode = EXCLUSIVE");
    sqlite3_db_config(handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  } else if (access == Access::temporary) {
    execute(fmt::format("PRAGMA cache_size = -{}", temporary_memory_kib));
  }
}

void Database::forbid_writes(std::string cause) {
  read_only_cause_ = std::move(cause);
  execute("PRAGMA query_only = ON");
}

void Database::stop_waiting() {
  sqlite3_busy_handler(handle_.get(), nullptr, nullptr);
}

void Database::copy_from(Database& source) {
  sqlite3_backup* backup = sqlite3_backup_init(handle_.get(), "main", source.handle_.get(), "main");
  const int result = backup == nullptr ? SQLITE_ERROR : sqlite3_backup_step(backup, -1);
  sqlite3_backup_finish(backup);
  if (result != SQLITE_DONE) {
    throw SqliteError(path_, result & 0xff, sqlite3_errstr(result));
  }
}

void Database::vacuum_into(const std::filesystem::path& file) {
  // SQLite counts writing the copy as a write.
  execute("PRAGMA query_only = OFF");
  const std::string restore = fmt::format("PRAGMA query_only = {}", !read_only_cause_.empty());
  try {
    query("VACUUM INTO :path").bind(":path", std::filesystem::absolute(file).string()).step();
  } catch (const SqliteError&) {
    execute(restore);
    throw;
  }
  execute(restore);
}

bool Database::read_only() const {
  return !read_only_cause_.empty() || sqlite3_db_readonly(handle_.get(), "main") != 0;
}

void Database::execute(const std::string& sql) {
  if (sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
    fail();
  }
}

Query Database::query(std::string_view sql) {
  auto found = statements_.find(sql);
  if (found == statements_.end()) {
    sqlite3_stmt* statement = nullptr;
    if (sqlite3_prepare_v2(handle_.get(), sql.data(), static_cast<int>(sql.size()), &statement, nullptr) !=
        SQLITE_OK) {
      fail();
    }
    found = statements_.emplace(sql, statement).first;
  }
  return {found->second.get(), *this};
}

std::int64_t Database::integer(std::string_view sql) {
  Query row = query(sql);
  return row.step() ? row.integer() : 0;
}

std::int64_t Database::last_row() const {
  return sqlite3_last_insert_rowid(handle_.get());
}

void Database::roll_back() noexcept {
  if (sqlite3_get_autocommit(handle_.get()) == 0) {
    sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
  }
}

Transaction::Transaction(Database& database, Commit commit) : database_(database), commit_(commit) {
  if (commit == Commit::quick) {
    database_.execute("PRAGMA synchronous = NORMAL");
  }
  try {
    database_.query("BEGIN IMMEDIATE").step();
  } catch (...) {
    end();
    throw;
  }
}

Transaction::~Transaction() {
  end();
}

void Transaction::end() noexcept {
  database_.roll_back();
  if (commit_ == Commit::quick) {
    sqlite3_exec(database_.handle_.get(), "PRAGMA synchronous = FULL", nullptr, nullptr, nullptr);
  }
}

} // namespace ridgeline::store
