#include "core/library/importers/csv/table_rows.h"

#include "core/base/text.h"
#include "core/library/importers/kernel_tuner/kernel_tuner.h"
#include "core/library/importers/recording_builder.h"
#include "core/library/importers/t4/t4.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

namespace ridgeline::importers {
namespace {

using Role = Columns::Role;

constexpr double usual_unit_s = 1e-3; // Kernel Tuner's.

// Ends at a last line that is cut off inside a quote.
std::optional<Cells> next_whole_row(CsvRows& rows, bool& is_cut) {
  try {
    return rows.next();
  } catch (const CutShort&) {
    is_cut = true;
    return std::nullopt;
  }
}

// Whether a number such as 1.234 or 1,234 could have its one mark between thousands.
bool may_be_grouped(std::string_view text) {
  const std::size_t mark = text.find_first_of(".,");
  return mark >= 1 && mark <= 3 && text.size() == mark + 4 && text[0] != '0';
}

// Whether three digits, and no more, start here.
bool is_group_at(const std::string& text, std::size_t at) {
  return std::min(text.find_first_not_of("0123456789", at), text.size()) == at + 3;
}

// What the table's numbers show its decimal mark to be. With no evidence, a table with commas between its
// cells has points, and any other has the mark that occurs.
char decimal_mark(const std::filesystem::path& path, const Columns& columns, Recording& file) {
  CsvRows rows(path, columns.separator);
  bool is_cut = false;
  bool has_comma = false;
  std::string example;
  while (const std::optional<Cells> cells = next_whole_row(rows, is_cut)) {
    for (std::size_t column = 0;
         rows.line() > columns.line && column < std::min(cells->size(), columns.roles.size()); ++column) {
      const Role role = columns.roles[column];
      const std::string& cell = (*cells)[column];
      const std::string_view number =
          std::string_view(cell).substr(0, cell.find_first_not_of("0123456789.,"));
      const std::size_t last = number.find_last_of(".,");
      const bool is_figure = role == Role::time || role == Role::metric || role == Role::gflops;
      if (last == std::string::npos || !(is_figure || (role == Role::knob && number == cell))) {
        continue;
      }
      if (is_figure && !may_be_grouped(number) && std::ranges::count(number, number[last]) == 1) {
        return number[last];
      }
      has_comma = has_comma || number[last] == ',';
      example = is_figure && number[last] == ',' ? cell : example;
    }
  }
  const char mark = has_comma && columns.separator != ',' ? ',' : '.';
  if (!example.empty()) {
    add_doubt(file, fmt::format("the comma in {} is taken to {}", example,
                                mark == ',' ? "be a decimal mark" : "separate thousands"));
  }
  return mark;
}

// As a number, 007 would lose its zeros, and twenty digits their last few.
bool is_identifier(const std::string& cell) {
  return (cell.size() > 1 && cell[0] == '0' && is_digit(cell[1])) ||
         (std::ranges::all_of(cell, is_digit) && !parse_integer(cell));
}

// Ridgeline's words, T4's, CUTLASS's and everyday ones.
Status status_of(const std::string& word) {
  if (is_among(word, {"", "ok", "correct", "success", "passed", "pass", "valid", "true", "done", "complete",
                      "completed", "finished", "succeeded", "0", "not_verified"})) {
    return Status::ok;
  }
  return is_among(word, {"not_run", "not_supported", "invalid_problem"}) ? Status::invalid
         : word == "incorrect"                                           ? Status::wrong_answer
                               : parse_status(word).value_or(t4_status(word));
}

} // namespace

TableRows::TableRows(const std::filesystem::path& path, Columns columns, Recording& file)
    : rows_(path, columns.separator), columns_(std::move(columns)), file_(file),
      decimal_mark_(decimal_mark(path, columns_, file)) {}

void TableRows::skip(std::string cause) {
  count_skip(file_, rows_.line(), std::move(cause));
}

std::optional<Cells> TableRows::next() {
  const std::size_t width = columns_.roles.size();
  const std::size_t time = columns_.find(Role::time).value();
  bool is_cut = false;
  while (std::optional<Cells> cells = next_whole_row(rows_, is_cut)) {
    if (rows_.line() <= columns_.line || *cells == columns_.names) {
      continue;
    }
    if (cells->size() > width && !std::all_of(cells->begin() + std::ssize(columns_.roles), cells->end(),
                                              std::mem_fn(&std::string::empty))) {
      skip(fmt::format("it has {} cells under {} headings", cells->size(), width));
    } else if (const auto unit_s = has_trial_ || time >= cells->size()
                                       ? std::nullopt
                                       : seconds_in(plain_word((*cells)[time]))) {
      columns_.unit_s = columns_.unit_s.value_or(*unit_s);
    } else {
      return cells;
    }
  }
  if (is_cut) {
    skip("it is cut off");
  }
  return std::nullopt;
}

std::optional<double> TableRows::number_in(std::string text) const {
  for (const std::string_view space : {" ", "\u00a0", "\u202f"}) {
    for (std::size_t at = text.find(space); at != std::string::npos && is_group_at(text, at + space.size());
         at = text.find(space)) {
      text.erase(at, space.size());
    }
  }
  // The other mark counts only where it stands between thousands.
  const char other = decimal_mark_ == '.' ? ',' : '.';
  for (std::size_t at = text.find(other); at != std::string::npos; at = text.find(other)) {
    if (at == 0 || text[0] == '0' || !is_group_at(text, at + 1)) {
      return std::nullopt;
    }
    text.erase(at, 1);
  }
  std::ranges::replace(text, ',', '.');
  return parse_real(text);
}

Json TableRows::setting_of(const std::string& name, const std::string& cell) const {
  Json json{.kind = Json::Kind::text, .text = unguarded(cell), .key = name};
  if (is_identifier(cell)) {
    return json;
  }
  const std::string word = plain_word(cell);
  if (const auto whole = parse_integer(cell)) {
    json.kind = Json::Kind::integer;
    json.integer = *whole;
  } else if (const auto real = number_in(cell)) {
    json.kind = Json::Kind::real;
    json.real = *real;
  } else if (word == "true" || word == "false") {
    json.kind = Json::Kind::boolean;
    json.integer = word == "true" ? 1 : 0;
  }
  return json;
}

// A cell's own unit comes before its row's, and that before the table's.
std::optional<double> TableRows::time_in(const Cells& cells, std::size_t column) {
  const std::string& cell = cells.at(column);
  const std::size_t end = cell.find_last_of("0123456789") + 1;
  const std::optional<double> number = number_in(cell.substr(0, end));
  std::string unit = plain_word(std::string_view(cell).substr(end));
  if (const auto units = columns_.find(Role::unit); unit.empty() && units && *units < cells.size()) {
    unit = plain_word(cells[*units]);
  }
  if (!number || (!unit.empty() && !seconds_in(unit))) {
    return std::nullopt;
  }
  if (unit.empty() && !columns_.unit_s && !std::exchange(assumes_unit_, true)) {
    add_doubt(file_, fmt::format("the column '{}' has no unit, so its times are taken to be in ms",
                                 columns_.names[column]));
  }
  return *number * seconds_in(unit).value_or(columns_.unit_s.value_or(usual_unit_s));
}

// Gives whether the row has a time, or says why it has none.
bool TableRows::read_outcome(const Cells& cells, Trial& trial) {
  const auto cell = [&](Role role) { return columns_.find(role) ? cells[*columns_.find(role)] : ""; };
  const std::string time = cell(Role::time);
  const std::optional<double> time_s = time_in(cells, columns_.find(Role::time).value());
  trial.status = status_of(plain_word(cell(Role::status)));
  if (trial.status != Status::ok) {
    trial.log = "recorded as " + cell(Role::status);
  } else if (time_s && *time_s > 0 && *time_s < 1e9) {
    trial.time_s = *time_s;
    return true;
  } else if (time_s || time.ends_with("Config") ||
             is_among(plain_word(time), {"nan", "inf", "infinity", "failed", "fail", "error", "timeout"})) {
    trial.status = plain_word(time) == "timeout" ? Status::run_timeout : cache_status(time);
    trial.log = "recorded with the time " + time;
  } else {
    skip(time.empty() ? "it has no time"
                      : fmt::format("'{:.40}' is not a time", trim(time + " " + cell(Role::unit))));
    return false;
  }
  // CUTLASS's Status is "success" for a kernel that ran and gave a wrong answer.
  trial.log = is_among(cell(Role::cause), {"", "success"}) ? trial.log : unguarded(cell(Role::cause));
  return true;
}

std::optional<TableRow> TableRows::read(Cells cells) {
  const std::size_t given = cells.size();
  cells.resize(columns_.roles.size());
  TableRow row;
  if (!read_outcome(cells, row.trial)) {
    return std::nullopt;
  }
  for (std::size_t column = 0; column < cells.size(); ++column) {
    const Role role = columns_.roles[column];
    const std::string& name = columns_.names[column];
    if (role == Role::knob && column >= given) {
      skip(fmt::format("it has no value for '{}'", name));
      return std::nullopt;
    }
    if (role == Role::unit && column >= given) {
      skip("it ends before its unit");
      return std::nullopt;
    }
    if (role == Role::knob) {
      row.settings.items.push_back(setting_of(name, cells[column].empty() ? "None" : cells[column]));
    }
    const auto figure =
        role == Role::metric || role == Role::gflops ? number_in(cells[column]) : std::nullopt;
    if (figure && row.trial.status == Status::ok) {
      row.trial.metrics[name] = *figure;
      row.flops = role == Role::gflops ? *figure * 1e9 * row.trial.time_s : row.flops;
    }
  }
  has_trial_ = true;
  return row;
}

} // namespace ridgeline::importers
