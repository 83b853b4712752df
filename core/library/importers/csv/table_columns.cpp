#include "core/library/importers/csv/table_columns.h"

#include "core/base/text.h"
#include "core/library/importers/cutlass/cutlass.h"
#include "core/library/importers/google_benchmark/google_benchmark.h"
#include "core/library/importers/values.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::importers {
namespace {

using Role = Columns::Role;
using Words = std::vector<std::string>;

constexpr int max_title_rows = 60;

// "Kernel time (ms)" and "kernelTime_ms" both give kernel, time, ms.
Words words_of(const std::string& heading) {
  std::string spaced;
  char last = ' ';
  for (const char c : heading) {
    spaced += c >= 'A' && c <= 'Z' && last >= 'a' && last <= 'z' ? " " : "";
    spaced += (is_in_name(c) && c != '_') || static_cast<unsigned char>(c) >= 0x80 ? c : ' ';
    last = c;
  }
  Words words = split(plain_word(spaced), ' ');
  std::erase(words, "");
  return words;
}

bool has_any(const Words& words, std::initializer_list<std::string_view> known) {
  return std::ranges::any_of(words, [&](const std::string& word) { return is_among(word, known); });
}

std::optional<double> unit_of(const Words& words) {
  return words.empty() ? std::nullopt : seconds_in(words.back());
}

// 2 for the kernel's time by name, 1 for a bare unit such as "ms", else 0.
int time_rank(Words words) {
  const bool has_unit = unit_of(words).has_value();
  words.resize(words.size() - (has_unit ? 1 : 0));
  const std::initializer_list<std::string_view> times{"time", "runtime", "duration", "latency", "elapsed",
                                                      "mean", "median",  "avg",      "average"};
  const bool is_time = std::ranges::all_of(words, [&](const std::string& word) {
    return is_among(word, times) ||
           is_among(word, {"kernel", "run", "exec", "execution", "gpu", "computation", "real", "in"});
  });
  return is_time && has_any(words, times) ? 2 : words.empty() && has_unit ? 1 : 0;
}

// Such as "min", "max_ms" or "p99 latency", but not "max_threads".
bool is_statistic(const Words& words) {
  const auto is_one = [](const std::string& word) {
    const bool is_percentile =
        word.size() > 1 && (word[0] == 'p' || word[0] == 'q') && parse_integer(word.substr(1));
    return is_among(word, {"min",    "max",   "minimum", "maximum", "fastest",   "slowest",   "std",
                           "stddev", "stdev", "sd",      "dev",     "deviation", "variance",  "cv",
                           "iqr",    "mad",   "stderr",  "sem",     "ci",        "percentile"}) ||
           (is_percentile && is_among(word.substr(1), {"5", "05", "10", "20", "25", "50", "75", "80", "90",
                                                       "95", "99", "999"}));
  };
  return std::ranges::any_of(words, is_one) && std::ranges::all_of(words, [&](const std::string& word) {
           return is_one(word) || seconds_in(word) || time_rank({word}) > 0 ||
                  is_among(word, {"standard", "low", "high", "95", "99"});
         });
}

Role role_of(const Words& words) {
  const std::string whole = join(words, " ");
  if (is_among(whole, {"status", "invalidity"})) {
    return Role::status;
  }
  if (is_among(whole, {"cause", "error", "log"})) {
    return Role::cause;
  }
  if (is_among(whole, {"gflops", "gflop s", "gflops s"})) {
    return Role::gflops;
  }
  if (is_among(whole, {"time unit", "time units", "timeunit", "unit", "units"})) {
    return Role::unit;
  }
  if (is_remark_heading(whole) || is_among(whole, {"", "number", "trial", "index", "id", "timestamp", "date",
                                                   "times", "ci s", "wall s", "unnamed 0"})) {
    return Role::none;
  }
  const bool is_outcome =
      is_statistic(words) ||
      is_among(whole, {"iterations", "repeats", "repetitions", "runs", "rounds", "samples", "cycles", "bytes",
                       "flops", "occupancy", "efficiency", "utilization", "utilisation", "user", "system"}) ||
      (words.size() > 2 && whole.ends_with(" per second")) ||
      is_among(words.back(), {"time", "duration", "overhead", "std", "stddev", "speedup"}) ||
      (words.size() > 1 && (unit_of(words) && words.back().size() <= 3) &&
       (words.back() != "s" || has_any(words, {"time", "gb", "gib", "mb", "tflop"}))) ||
      has_any(words, {"tflops", "bandwidth", "throughput", "energy", "power", "temperature"});
  return is_outcome ? Role::metric : Role::knob;
}

// Two of m, n and k are a product's sizes, where one alone may be a knob.
Words task_keys_among(const Words& knobs) {
  const auto is_dimension = [](const std::string& name) {
    return is_among(plain_word(name), {"m", "n", "k"});
  };
  const bool is_product = std::ranges::count_if(knobs, is_dimension) > 1;
  Words keys;
  std::ranges::copy_if(knobs, std::back_inserter(keys), [&](const std::string& name) {
    return (is_product && names_a_size(name)) ||
           is_among(join(words_of(name), " "),
                    {"problem", "problem size", "input size", "matrix size", "workload"});
  });
  return keys;
}

std::optional<Columns> plain_columns(const Words& cells, const TableOptions& options) {
  Columns columns;
  int best_rank = 0;
  std::size_t time = 0;
  for (const std::string& cell : cells) {
    const Words words = words_of(columns.names.emplace_back(unguarded(cell)));
    const int rank = options.time_column.empty() ? time_rank(words) : cell == options.time_column ? 2 : 0;
    if (rank > best_rank) {
      best_rank = rank;
      time = columns.roles.size();
      columns.unit_s = unit_of(words);
    }
    columns.roles.push_back(time_rank(words) == 2 ? Role::metric : role_of(words));
  }
  // Settings come before outcomes, so a power_limit there is a knob.
  for (std::size_t column = 0; column < time; ++column) {
    if (columns.roles[column] == Role::metric && time_rank(words_of(cells[column])) < 2 &&
        !has_any(words_of(cells[column]), {"time", "duration"}) && !is_statistic(words_of(cells[column]))) {
      columns.roles[column] = Role::knob;
    }
  }
  // A bare "unit" is the time's only if it comes just after it.
  for (std::size_t column = 0; column < cells.size(); ++column) {
    if (columns.roles[column] == Role::unit && column != time + 1 &&
        plain_word(cells[column]).starts_with("unit")) {
      columns.roles[column] = Role::knob;
    }
  }
  columns.roles[time] = Role::time;
  columns.task_keys = task_keys_among(columns.knob_names());
  // Ridgeline's own table has its knobs, whatever they are called, between these two.
  if (const auto wall = std::ranges::find(cells, "wall_s"); wall != cells.end() && cells.back() == "cause") {
    std::fill(columns.roles.begin() + (wall - cells.begin()) + 1, columns.roles.end() - 1, Role::knob);
    columns.task_keys.clear();
  }
  return best_rank > 0 && columns.find(Role::knob) ? std::optional(columns) : std::nullopt;
}

std::optional<Columns> read_headings(const Words& cells, const TableOptions& options) {
  std::optional<Columns> known = cutlass_columns(cells);
  known = known ? known : google_benchmark_columns(cells);
  if (!known) {
    return plain_columns(cells, options);
  }
  if (!options.time_column.empty()) {
    const auto time = std::ranges::find(cells, options.time_column);
    if (time == cells.end()) {
      return std::nullopt;
    }
    std::ranges::replace(known->roles, Role::time, Role::metric);
    known->roles[time - cells.begin()] = Role::time;
  }
  return known;
}

std::ptrdiff_t width_of(const Columns& columns) {
  return std::ranges::count_if(columns.names, [](const std::string& name) { return !name.empty(); });
}

std::optional<Columns> search(const std::filesystem::path& path, char separator,
                              const TableOptions& options) {
  // A title may look like headings, but is narrower.
  std::optional<Columns> widest;
  try {
    CsvRows rows(path, separator);
    for (int row = 0; row < max_title_rows; ++row) {
      const std::optional<Words> cells = rows.next();
      if (auto columns = cells ? read_headings(*cells, options) : std::nullopt;
          columns && (!widest || width_of(*columns) > width_of(*widest))) {
        widest = std::move(columns);
        widest->separator = separator;
        widest->line = rows.line();
      }
    }
  } catch (const InputError&) {
    return widest; // Its quotes may not be those of a table with this separator.
  }
  return widest;
}

} // namespace

std::optional<std::size_t> Columns::find(Role role) const {
  const auto found = std::ranges::find(roles, role);
  return found == roles.end() ? std::nullopt : std::optional<std::size_t>(found - roles.begin());
}

std::vector<std::string> Columns::knob_names() const {
  std::vector<std::string> knobs;
  for (std::size_t column = 0; column < roles.size(); ++column) {
    if (roles[column] == Role::knob) {
      knobs.push_back(names[column]);
    }
  }
  return knobs;
}

std::string heading_key(const std::string& heading) {
  return join(words_of(heading), "");
}

bool names_a_size(const std::string& heading) {
  return is_among(join(words_of(heading), " "),
                  {"m", "n", "k", "size", "len", "length", "elements", "num elements", "rows", "cols",
                   "columns", "batch", "batch size", "seq len", "problem size", "input size", "matrix size"});
}

void check_task_columns(const TableOptions& options, const std::vector<std::string>& knobs,
                        const std::filesystem::path& path) {
  for (const std::string& name : options.task_columns.value_or(Words())) {
    if (std::ranges::count(knobs, name) == 0) {
      throw InputError(
          fmt::format("{}, --task-columns: {}", path.string(), unknown_name("column", name, knobs)));
    }
  }
}

std::string unguarded(const std::string& cell) {
  return cell.starts_with('\'') && trim(std::string_view(cell).substr(1)).find_first_of("=+-@") == 0
             ? cell.substr(1)
             : cell;
}

Columns find_columns(const std::filesystem::path& path, const TableOptions& options) {
  std::optional<Columns> widest;
  for (const char separator : csv_separators) {
    if (auto columns = search(path, separator, options);
        columns && (!widest || columns->names.size() > widest->names.size())) {
      widest = std::move(columns);
    }
  }
  if (!widest) {
    throw InputError(
        options.time_column.empty()
            ? path.string() +
                  " is not a recorded space: it is no JSON object, and no table with headings for knobs "
                  "and a time, such as time_ms. With `import`, --time-column names another heading"
            : fmt::format("{} has no row of headings with '{}' and a knob", path.string(),
                          options.time_column));
  }
  for (std::size_t column = 0; column < widest->names.size(); ++column) {
    for (std::size_t other = 0; other < column && widest->roles[column] == Role::knob; ++other) {
      if (widest->roles[other] == Role::knob && widest->names[other] == widest->names[column]) {
        throw InputError(fmt::format("{}, line {}: two columns are headed '{}'", path.string(), widest->line,
                                     widest->names[column]));
      }
    }
  }
  if (!options.time_unit.empty() && !(widest->unit_s = seconds_in(options.time_unit))) {
    throw InputError(unknown_name("unit of time", options.time_unit, {"s", "ms", "us", "ns"}));
  }
  return *widest;
}

} // namespace ridgeline::importers
