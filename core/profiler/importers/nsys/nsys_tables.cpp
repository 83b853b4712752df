#include "core/profiler/importers/nsys/nsys_tables.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>

namespace ridgeline::importers {
namespace {

using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

Statement prepare(sqlite3* database, const std::string& sql) {
  sqlite3_stmt* statement = nullptr;
  sqlite3_prepare_v2(database, sql.c_str(), -1, &statement, nullptr);
  return {statement, sqlite3_finalize};
}

std::string_view text_at(sqlite3_stmt* statement, int column) {
  const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(statement, column));
  return bytes == nullptr ? std::string_view()
                          : std::string_view(bytes, sqlite3_column_bytes(statement, column));
}

} // namespace

int NsysRow::place_of(std::string_view column) const {
  const auto found = std::ranges::find(columns_, column);
  if (found == columns_.end()) {
    throw InternalError(fmt::format("the column {} was not asked for", column));
  }
  return static_cast<int>(found - columns_.begin());
}

bool NsysRow::has(std::string_view column) const {
  return sqlite3_column_type(statement_, place_of(column)) != SQLITE_NULL;
}

std::int64_t NsysRow::operator[](std::string_view column) const {
  return sqlite3_column_int64(statement_, place_of(column));
}

std::string_view NsysRow::text(std::string_view column) const {
  return text_at(statement_, place_of(column));
}

NsysTables::NsysTables(const std::filesystem::path& path) : database_(nullptr, sqlite3_close) {
  std::string address = "file:";
  for (const char c : std::filesystem::absolute(path).string()) {
    address += is_in_name(c) ? std::string(1, c) : fmt::format("%{:02x}", static_cast<unsigned char>(c));
  }
  sqlite3* database = nullptr;
  const int result = sqlite3_open_v2((address + "?immutable=1").c_str(), &database,
                                     SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  database_.reset(database);
  if (result != SQLITE_OK) {
    throw InputError(fmt::format("cannot read {}: {}", path.string(), sqlite3_errmsg(database)));
  }
  // A view in a stranger's file could compute for ever. The other setting lets a file that is cut short open
  // at all.
  sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
  sqlite3_db_config(database, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, nullptr);
}

std::vector<std::string> NsysTables::columns_of(const std::string& table) const {
  std::vector<std::string> names;
  const Statement rows = prepare(database_.get(), fmt::format("PRAGMA table_info({})", table));
  while (rows && sqlite3_step(rows.get()) == SQLITE_ROW) {
    names.emplace_back(text_at(rows.get(), 1));
  }
  return names;
}

std::string NsysTables::for_each(const std::string& table, const std::vector<std::string_view>& columns,
                                 const std::function<void(const NsysRow&)>& visit) const {
  const std::vector<std::string> present = columns_of(table);
  if (present.empty()) {
    return {};
  }
  std::vector<std::string> asked;
  asked.reserve(columns.size());
  for (const std::string_view column : columns) {
    asked.push_back(std::ranges::count(present, column) > 0 ? fmt::format("\"{}\"", column) : "NULL");
  }
  const Statement rows = prepare(database_.get(), fmt::format("SELECT {} FROM {}", join(asked, ","), table));
  int result = SQLITE_ERROR;
  while (rows && (result = sqlite3_step(rows.get())) == SQLITE_ROW) {
    visit({rows.get(), columns});
  }
  return result == SQLITE_DONE ? "" : sqlite3_errmsg(database_.get());
}

} // namespace ridgeline::importers
