#include "core/store/sqlite.h"

#include <sqlite3.h>

#include <cstring>
#include <unistd.h>

namespace ridgeline::store {
namespace {

constexpr int busy_wait_us = 500;
constexpr int busy_tries = 120'000;

// SQLite's own handler backs off to 100 ms, which lets busier writers starve one that has waited longer.
int wait_for_turn(void* /*context*/, int tries) {
  usleep(busy_wait_us);
  return tries < busy_tries ? 1 : 0;
}

[[noreturn]] void fail(const std::filesystem::path& path, sqlite3* handle) {
  const int code = sqlite3_errcode(handle);
  const int system = sqlite3_system_errno(handle);
  const bool from_system = (code == SQLITE_CANTOPEN || code == SQLITE_IOERR) && system != 0;
  throw SqliteError(path, code,
                    std::string(sqlite3_errmsg(handle)) +
                        (from_system ? std::string(" (") + std::strerror(system) + ")" : ""));
}

} // namespace

Query::~Query() {
  sqlite3_reset(statement_);
  sqlite3_clear_bindings(statement_);
}

Query& Query::bound(int result) {
  if (result != SQLITE_OK) {
    fail(path_, sqlite3_db_handle(statement_));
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
    fail(path_, sqlite3_db_handle(statement_));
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

Database::Database(std::filesystem::path path) : path_(std::move(path)) {
  sqlite3* handle = nullptr;
  // An absolute path is never taken for ":memory:" or a URI.
  const int result =
      sqlite3_open_v2(std::filesystem::absolute(path_).c_str(), &handle,
                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(handle);
  if (result != SQLITE_OK) {
    fail(path_, handle);
  }
  sqlite3_busy_handler(handle, wait_for_turn, nullptr);
}

bool Database::read_only() const {
  return sqlite3_db_readonly(handle_.get(), "main") != 0;
}

void Database::execute(const std::string& sql) {
  if (sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
    fail(path_, handle_.get());
  }
}

Query Database::query(std::string_view sql) {
  auto found = statements_.find(sql);
  if (found == statements_.end()) {
    sqlite3_stmt* statement = nullptr;
    if (sqlite3_prepare_v2(handle_.get(), sql.data(), static_cast<int>(sql.size()), &statement, nullptr) !=
        SQLITE_OK) {
      fail(path_, handle_.get());
    }
    found = statements_.emplace(sql, statement).first;
  }
  return {found->second.get(), path_};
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

} // namespace ridgeline::store
