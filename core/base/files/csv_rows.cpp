#include "core/base/files/csv_rows.h"

#include "core/base/files/json_reader.h"
#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace ridgeline {

bool is_remark_heading(std::string_view heading) {
  heading.remove_suffix(heading.ends_with('s') ? 1 : 0);
  return std::ranges::count(std::array{"note", "remark", "comment", "description", "memo", "annotation"},
                            heading) > 0;
}

std::vector<std::string> CsvRows::split_row(std::string text) {
  std::vector<std::string> cells(1);
  bool quoted = false;
  for (std::size_t at = 0; at < text.size() || quoted; ++at) {
    if (at >= text.size()) {
      if (!bytes_.read_line(text)) {
        const std::string message =
            fmt::format("{}, line {}: a quote is not closed", bytes_.path().string(), first_line_);
        lines_ == first_line_ ? throw CutShort(message) : throw InputError(message);
      }
      ++lines_;
      text.insert(0, 1, '\n');
      at = 0;
    }
    if (text[at] == '"' && quoted && text[at + 1] == '"') {
      cells.back() += text[++at];
    } else if (text[at] == '"' && (quoted || trim(cells.back()).empty())) {
      quoted = !quoted;
    } else if (text[at] == separator_ && !quoted) {
      cells.emplace_back();
    } else {
      cells.back() += text[at];
    }
  }
  for (std::string& cell : cells) {
    cell = std::string(trim(cell));
  }
  return cells;
}

std::optional<std::vector<std::string>> CsvRows::next() {
  for (std::string text; bytes_.read_line(text);) {
    first_line_ = ++lines_;
    // A column of row numbers may be headed "#".
    if (text.starts_with('#') && text[1] != separator_) {
      continue;
    }
    if (auto cells = split_row(text); !std::ranges::all_of(cells, &std::string::empty)) {
      return cells;
    }
  }
  return std::nullopt;
}

} // namespace ridgeline
