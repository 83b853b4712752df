// Owners for SQLite's handles. Private to the store, so that no other folder sees SQL.
#pragma once

#include "core/base/error.h"

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

namespace ridgeline::store {

class SqliteError : public WorkError {
public:
  SqliteError(const std::filesystem::path& path, int result, const std::string& why)
      : WorkError("library " + path.string() + ": " + why), code(result), cause(why) {}

  int code;
  std::string cause;
};

struct Blob {
  std::string_view bytes;
};

class Database;

// One use of a prepared statement. Parameters are bound by name, and a row's columns are read in order.
class Query {
public:
  Query(sqlite3_stmt* statement, const Database& database) : statement_(statement), database_(database) {}
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;
  ~Query();

  Query& bind(const char* name, double value);
  Query& bind(const char* name, std::string_view text);
  Query& bind(const char* name, Blob blob);
  Query& bind(const char* name, std::integral auto value) {
    return bind_integer(name, static_cast<std::int64_t>(value));
  }
  // A parameter that is left unbound is NULL.
  template <typename T>
  Query& bind(const char* name, const std::optional<T>& value) {
    return value ? bind(name, *value) : *this;
  }

  // Moves to the next row; false at the end.
  bool step();

  std::int64_t integer();
  double real();
  std::string bytes(); // Of a text or a blob.
  std::optional<std::int64_t> optional_integer();
  std::optional<double> optional_real();

private:
  Query& bind_integer(const char* name, std::int64_t value);
  Query& bound(int result);
  bool skip_null();

  sqlite3_stmt* statement_;
  const Database& database_;
  int column_ = 0;
};

// Sleeps briefly and gives true, or gives false once a minute's worth of tries is spent.
[[nodiscard]] bool wait_for_turn(int tries);

// Waits its turn when another process is writing. A failure is a SqliteError.
class Database {
public:
  enum class Access : std::uint8_t {
    shared,
    shared_over_network, // It cannot share a write-ahead log.
    // These two only read, and take no locks. The caller must keep writers out.
    file_and_log,
    file_alone,
    // It is empty at first, in memory unless it grows large, and `path` only names it in messages.
    temporary,
  };

  explicit Database(std::filesystem::path path, Access access = Access::shared);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] bool read_only() const;
  // From now on, a write throws an InputError with this cause.
  void forbid_writes(std::string cause);
  // From now on, a locked file is an error at once.
  void stop_waiting();

  // Replaces all of this database's content.
  void copy_from(Database& source);
  // Writes a compact copy to a file that is empty or missing.
  void vacuum_into(const std::filesystem::path& file);

  // Runs any number of statements.
  void execute(const std::string& sql);
  // Statements are prepared once and kept, so one text may have only one Query at a time.
  [[nodiscard]] Query query(std::string_view sql);
  // The first column of the first row, or 0.
  [[nodiscard]] std::int64_t integer(std::string_view sql);
  [[nodiscard]] std::int64_t last_row() const;
  void roll_back() noexcept;

private:
  friend class Query;
  friend class Transaction;
  [[noreturn]] void fail() const;

  struct Close {
    void operator()(sqlite3* handle) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  std::filesystem::path path_;
  std::string read_only_cause_;
  std::unique_ptr<sqlite3, Close> handle_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, Close>, std::less<>> statements_;
};

// A quick commit waits for no disk. It survives the death of the process, but a power cut may undo it until a
// durable one follows. Only with a write-ahead log does that leave the file sound.
enum class Commit : std::uint8_t { durable, quick };

// Takes the write lock at once, since a reader that upgrades later fails instead of waiting.
class Transaction {
public:
  explicit Transaction(Database& database, Commit commit = Commit::durable);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit() { database_.query("COMMIT").step(); }

private:
  void end() noexcept;

  Database& database_;
  Commit commit_;
};

} // namespace ridgeline::store
