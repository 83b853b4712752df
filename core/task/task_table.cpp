// A CSV of tasks.
#include "core/base/error.h"
#include "core/base/files/csv_rows.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/task/task_list.h"
#include "core/task/user_kernel/kernel_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace ridgeline {
namespace {

namespace fs = std::filesystem;

// Far more than `max_listed_tasks` rows take, and less than a recorded space may.
constexpr std::uintmax_t max_table_bytes = 4 << 20;
// A title or a note may come before the headings.
constexpr std::size_t max_rows_before = 8;

struct CsvRow {
  std::int64_t line = 0;
  std::vector<std::string> cells;
};

// As a table with the one column `task`.
std::vector<CsvRow> find_lines(const fs::path& path) {
  std::vector<CsvRow> rows{{0, {"task"}}};
  ByteStream bytes(path, max_table_bytes);
  std::int64_t number = 0;
  for (std::string line; bytes.read_line(line);) {
    if (++number; !trim(line).empty() && !trim(line).starts_with('#')) {
      rows.push_back({number, {line}});
    }
  }
  return rows;
}

std::string lowered(std::string text) {
  std::ranges::transform(text, text.begin(), [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; });
  return text;
}

bool says_what_to_tune(const std::string& heading) {
  return std::ranges::count(std::array{"op", "task", "expr", "einsum"}, lowered(heading)) > 0;
}

// From the headings on. Empty if there are none.
std::vector<CsvRow> find_table(const fs::path& path) {
  std::vector<CsvRow> best;
  std::optional<InputError> fault;
  for (const char delimiter : {',', ';', '\t'}) {
    try {
      std::vector<CsvRow> rows;
      CsvRows reader(path, delimiter);
      while (auto cells = reader.next()) {
        rows.push_back({reader.line(), std::move(*cells)});
      }
      for (std::size_t at = 0; at < std::min(rows.size(), max_rows_before + 1); ++at) {
        if (std::ranges::any_of(rows[at].cells, says_what_to_tune) &&
            (best.empty() || rows[at].cells.size() > best.front().cells.size())) {
          best.assign(rows.begin() + static_cast<std::ptrdiff_t>(at), rows.end());
        }
      }
    } catch (const InputError& error) {
      // With another delimiter the same quote is only a letter, which would hide the fault.
      fault = fault.value_or(error);
    }
  }
  return fault && (best.empty() || best.front().cells.size() == 1) ? throw InputError(*fault) : best;
}

void name_task(ListedTask& task, const std::string& heading, const std::string& cell) {
  if (!task.words.empty() || !task.option.empty()) {
    throw InputError("only one of op, task, expr and einsum may be filled in");
  }
  std::vector<std::string> words = heading == "task" ? shell_split(cell)
                                   : heading == "op" ? std::vector{cell}
                                                     : std::vector{"--" + heading, cell};
  if (words.size() >= 2 && (words[0] == "--expr" || words[0] == "--einsum")) {
    task.option = words[0];
    task.formula = words[1];
    words.erase(words.begin(), words.begin() + 2);
  }
  task.words = std::move(words);
}

ListedTask task_of(const CsvRow& row, const std::vector<std::string>& headings, const fs::path& folder) {
  ListedTask task;
  std::vector<std::pair<std::string, std::string>> keys;
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    const std::string& cell = row.cells[column];
    const std::string heading = column < headings.size() ? headings[column] : "";
    if (cell.empty()) {
      continue;
    }
    if (heading.empty()) {
      throw InputError(fmt::format(
          "'{}' is in column {}, which has no heading; a value with commas needs quotes", cell, column + 1));
    }
    if (says_what_to_tune(heading)) {
      name_task(task, lowered(heading), cell);
    } else if (lowered(heading) == "name") {
      task.name = cell;
    } else if (!is_remark_heading(lowered(heading))) {
      keys.emplace_back(heading, cell);
    }
  }
  if (task.words.empty() && task.option.empty()) {
    throw InputError("it names no operator or task");
  }
  std::error_code ignored;
  const bool is_file = task.option.empty() && names_file(task.words[0]);
  if (is_file && exists(folder / task.words[0], ignored)) {
    task.words[0] = (folder / task.words[0]).string();
  }
  // An expression's indices and a kernel's constants are the user's own names, whose case matters.
  const bool is_operator = task.option.empty() && !is_file;
  for (const auto& [key, value] : keys) {
    // pandas writes a column of whole numbers with gaps as 8.0.
    const std::string whole = value.substr(0, value.size() - (value.ends_with(".0") ? 2 : 0));
    task.words.push_back((is_operator ? lowered(key) : key) + "=" +
                         (!is_file && parse_integer(whole) ? whole : value));
  }
  return task;
}

// Only the defaults are lists: in a cell, "1,024" is more likely a number that a spreadsheet has dressed up.
std::vector<ListedTask> with_defaults(const ListedTask& task, const std::vector<std::string>& defaults) {
  const std::ptrdiff_t lead = task.option.empty() ? 1 : 0;
  ListedTask rest = task;
  rest.words.resize(lead);
  for (const std::string& word : defaults) {
    const std::string key = word.substr(0, word.find('=')) + "=";
    if (std::ranges::none_of(task.words, [&](const std::string& own) { return own.starts_with(key); })) {
      rest.words.push_back(word);
    }
  }
  std::vector<ListedTask> tasks = expand_lists(rest);
  for (ListedTask& each : tasks) {
    each.words.insert(each.words.begin() + lead, task.words.begin() + lead, task.words.end());
  }
  return tasks;
}

} // namespace

bool is_task_table(const fs::path& path) {
  std::error_code ignored;
  if (!is_regular_file(path, ignored)) {
    return false;
  }
  const std::string ending = lowered(path.extension().string());
  try {
    return ending == ".csv" || ending == ".tsv" ||
           (file_size(path, ignored) <= max_table_bytes && !is_kernel_file(path) &&
            !find_table(path).empty());
  } catch (const InputError&) {
    return false;
  }
}

std::optional<std::int64_t> task_headings_line(const fs::path& path) {
  std::error_code ignored;
  const std::vector<CsvRow> rows =
      file_size(path, ignored) <= max_table_bytes ? find_table(path) : std::vector<CsvRow>();
  return rows.empty() ? std::nullopt : std::optional(rows.front().line);
}

std::vector<ListedTask> read_task_table(const fs::path& path, const std::vector<std::string>& defaults) {
  std::vector<CsvRow> rows = find_lines(path);
  // No task's first word has a separator.
  const bool is_table = is_task_table(path) ||
                        (rows.size() > 1 &&
                         split(trim(rows[1].cells[0]), ' ').front().find_first_of(",;") != std::string::npos);
  rows = is_table ? find_table(path) : rows;
  if (rows.empty()) {
    throw InputError(fmt::format("{} has no heading op, task, expr or einsum. A table of tasks is UTF-8 text "
                                 "that starts with a line such as: op,m,n,k",
                                 path.string()));
  }
  std::vector<ListedTask> tasks;
  for (auto row = rows.begin() + 1; row != rows.end(); ++row) {
    const std::string place = fmt::format("{}, line {}", path.string(), row->line);
    try {
      ListedTask task = task_of(*row, rows.front().cells, path.parent_path());
      task.place = place;
      std::ranges::move(with_defaults(task, defaults), std::back_inserter(tasks));
    } catch (const InputError& error) {
      throw InputError(place + ": " + error.what());
    }
    if (tasks.size() > max_listed_tasks) {
      throw InputError(fmt::format("{}: that makes over {} tasks", place, format_count(max_listed_tasks)));
    }
  }
  if (tasks.empty()) {
    throw InputError(path.string() + (is_table ? " has headings, but no task under them" : " has no task"));
  }
  return tasks;
}

} // namespace ridgeline
