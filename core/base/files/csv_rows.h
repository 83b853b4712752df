// The rows of a CSV file as spreadsheets save one: separated by commas, semicolons, tabs or bars, with quoted
// cells that may span lines.
#pragma once

#include "core/base/files/byte_stream.h"

#include <optional>
#include <string>

namespace ridgeline {

inline constexpr std::string_view csv_separators = ",;\t|";

// Whether a heading, in lower case, is that of a column in which people write freely, such as "notes".
[[nodiscard]] bool is_remark_heading(std::string_view heading);

class CsvRows {
public:
  CsvRows(const std::filesystem::path& path, char separator) : bytes_(path), separator_(separator) {}

  // The next row's cells, trimmed. Rows that are empty or start with # are passed over. Empty at the end.
  // Throws InputError.
  [[nodiscard]] std::optional<std::vector<std::string>> next();
  // Where that row starts.
  [[nodiscard]] std::int64_t line() const { return first_line_; }

private:
  std::vector<std::string> split_row(std::string text);

  ByteStream bytes_;
  char separator_;
  std::int64_t lines_ = 0;
  std::int64_t first_line_ = 0;
};

} // namespace ridgeline
