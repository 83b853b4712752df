// The tables of an Nsight Systems export. Any table and any column may be absent, so columns are asked for by
// name, and one that is missing reads as null.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <vector>

struct sqlite3;
struct sqlite3_stmt;

namespace ridgeline::importers {

class NsysRow {
public:
  NsysRow(sqlite3_stmt* statement, const std::vector<std::string_view>& columns)
      : statement_(statement), columns_(columns) {}

  // Each takes one of the columns that were asked for. A null is 0 or empty.
  [[nodiscard]] bool has(std::string_view column) const;
  [[nodiscard]] std::int64_t operator[](std::string_view column) const;
  [[nodiscard]] std::string_view text(std::string_view column) const;

private:
  [[nodiscard]] int place_of(std::string_view column) const;

  sqlite3_stmt* statement_;
  const std::vector<std::string_view>& columns_;
};

class NsysTables {
public:
  // It takes no lock, and writes nothing in the file or beside it. Throws InputError.
  explicit NsysTables(const std::filesystem::path& path);

  [[nodiscard]] bool has(const std::string& table) const { return !columns_of(table).empty(); }
  // Gives why the table could not be read to its end, or nothing.
  std::string for_each(const std::string& table, const std::vector<std::string_view>& columns,
                       const std::function<void(const NsysRow&)>& visit) const;

private:
  [[nodiscard]] std::vector<std::string> columns_of(const std::string& table) const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
};

} // namespace ridgeline::importers
