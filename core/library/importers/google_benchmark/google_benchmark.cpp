#include "core/library/importers/google_benchmark/google_benchmark.h"

#include "core/base/text.h"
#include "core/device/measure/workers/statistics.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace ridgeline::importers {
namespace {

using Role = Columns::Role;

// A row of the file, or all the rows of one name.
struct Run {
  std::string name;
  std::string iterations; // For a statistic, the number of repetitions.
  Trial trial;
};

std::optional<std::size_t> column_of(const std::vector<std::string>& headings, const std::string& name) {
  const auto found = std::ranges::find(headings, heading_key(name), heading_key);
  return found == headings.end() ? std::nullopt : std::optional<std::size_t>(found - headings.begin());
}

std::vector<Run> read_runs(TableRows& rows) {
  const std::vector<std::string>& headings = rows.columns().names;
  const std::size_t cpu_time = column_of(headings, "cpu_time").value();
  std::map<std::string, std::size_t> columns;
  for (const char* name : {"name", "iterations", "real_time", "error_occurred", "error_message"}) {
    columns[name] = column_of(headings, name).value_or(SIZE_MAX);
  }
  std::vector<Run> runs;
  while (const std::optional<Cells> cells = rows.next()) {
    const auto cell = [&](const char* name) {
      return columns.at(name) < cells->size() ? unguarded((*cells)[columns.at(name)]) : "";
    };
    const bool has_failed = plain_word(cell("error_occurred")) == "true";
    Run run{.name = cell("name"), .iterations = cell("iterations")};
    if (run.iterations.empty() && (run.name.ends_with("_BigO") || run.name.ends_with("_RMS"))) {
      continue; // A fitted complexity, which is no time.
    }
    if (has_failed || (plain_word(cell("error_occurred")) == "false" && cell("real_time").empty())) {
      run.trial.status = has_failed ? Status::run_error : Status::invalid;
      run.trial.log = cell("error_message");
    } else if (std::optional<TableRow> row = rows.read(*cells)) {
      run.trial = std::move(row->trial);
      if (const auto cpu_s = run.trial.metrics.erase(headings[cpu_time]) > 0 ? rows.time_in(*cells, cpu_time)
                                                                             : std::nullopt) {
        run.trial.metrics["cpu_time_s"] = *cpu_s;
      }
    } else {
      continue;
    }
    runs.push_back(std::move(run));
  }
  return runs;
}

// Gives one run for each name, with the median of its repetitions as its time. A file that was written with
// --benchmark_report_aggregates_only has that median, or at least the mean, and no repetitions.
std::vector<Run> merge_repetitions(const std::vector<Run>& rows) {
  std::set<std::pair<std::string, std::string>> present;
  for (const Run& row : rows) {
    present.emplace(row.name, row.iterations);
  }
  std::vector<Run> runs;
  std::map<std::string, std::size_t> positions;
  for (const Run& row : rows) {
    // A benchmark's own name may end in _mean too, but only statistics come as a set with one count.
    const std::string stem = row.name.substr(0, row.name.rfind('_'));
    const bool is_statistic = stem != row.name && present.contains({stem + "_mean", row.iterations}) &&
                              present.contains({stem + "_stddev", row.iterations});
    if (is_statistic && row.name != stem + "_mean" && row.name != stem + "_median") {
      continue;
    }
    const auto [position, is_new] = positions.try_emplace(is_statistic ? stem : row.name, runs.size());
    if (is_new) {
      runs.push_back({.name = position->first, .trial = row.trial});
    }
    Trial& trial = runs[position->second].trial;
    if (trial.status != Status::ok) {
      continue;
    }
    if (row.trial.status != Status::ok || (trial.samples_s.empty() && row.name == stem + "_median")) {
      trial = row.trial;
    }
    if (!is_statistic && trial.status == Status::ok) {
      trial.samples_s.push_back(row.trial.time_s);
    }
  }
  for (Run& run : runs) {
    run.trial.time_s = run.trial.samples_s.empty() ? run.trial.time_s : measure::median(run.trial.samples_s);
  }
  return runs;
}

// Slashes inside a template's arguments separate nothing.
std::vector<std::string> parts_of(const std::string& name) {
  const std::size_t end = std::min(name.find('/', name.rfind('>') + 1), name.size());
  std::vector<std::string> parts = split(std::string_view(name).substr(end), '/');
  parts.front() = name.substr(0, end);
  return parts;
}

struct Name {
  std::string benchmark;
  Json arguments;
  std::vector<std::string> unnamed; // Those that are called arg1, arg2 and so on.
};

Name parse_name(const std::string& text, const TableRows& rows) {
  static const std::set<std::string> run_options{"min_time",  "min_warmup_time", "iterations",  "repeats",
                                                 "real_time", "manual_time",     "process_time"};
  Name name;
  for (const std::string& part : parts_of(text)) {
    const std::size_t colon = part.rfind(':');
    const std::string value = part.substr(colon + 1);
    std::string key = part.substr(0, colon);
    if (!name.benchmark.empty() && run_options.contains(key)) {
      continue;
    }
    if (name.benchmark.empty() || !parse_integer(value)) {
      name.benchmark += (name.benchmark.empty() ? "" : "/") + part; // A fixture's test, or a captured case.
      continue;
    }
    if (colon == std::string::npos || key.empty() || name.arguments[key].key == key) {
      key = name.unnamed.emplace_back(fmt::format("arg{}", name.arguments.items.size() + 1));
    }
    name.arguments.items.push_back(rows.setting_of(key, value));
  }
  return name;
}

} // namespace

std::optional<Columns> google_benchmark_columns(const std::vector<std::string>& headings) {
  for (const char* needed : {"name", "iterations", "real_time", "cpu_time"}) {
    if (!column_of(headings, needed)) {
      return std::nullopt;
    }
  }
  static const std::map<std::string, Role> roles{{"", Role::none},
                                                 {"name", Role::knob},
                                                 {"realtime", Role::time},
                                                 {"timeunit", Role::unit},
                                                 {"label", Role::none},
                                                 {"erroroccurred", Role::none},
                                                 {"errormessage", Role::none}};
  Columns columns{.names = headings, .kind = Columns::Kind::google_benchmark};
  // The oldest releases have neither column, and always write nanoseconds.
  if (!column_of(headings, "time_unit") && !column_of(headings, "error_occurred")) {
    columns.unit_s = 1e-9;
  }
  for (const std::string& heading : headings) {
    const auto role = roles.find(heading_key(heading));
    columns.roles.push_back(role == roles.end() ? Role::metric : role->second);
  }
  return columns;
}

std::vector<Recording> read_google_benchmark(TableRows& rows, const TableOptions& options, Recording& file,
                                             const TrialSink& sink) {
  TableTasks tasks(file, sink, StagingFile::Place::memory);
  std::set<std::string> arguments;
  bool has_unnamed = false;
  for (Run& run : merge_repetitions(read_runs(rows))) {
    Name name = parse_name(run.name, rows);
    std::vector<std::string> keys = name.unnamed;
    for (const Json& argument : name.arguments.items) {
      arguments.insert(argument.key);
      // Each of its threads does the whole of an iteration.
      if (names_a_size(argument.key) || argument.key == "threads") {
        keys.push_back(argument.key);
      }
    }
    has_unnamed = has_unnamed || !name.unnamed.empty();
    if (name.arguments.items.empty()) {
      name.arguments.items.push_back({.kind = Json::Kind::text, .text = name.benchmark, .key = "benchmark"});
    }
    tasks.add(name.benchmark, options.task_columns.value_or(keys),
              {.settings = std::move(name.arguments), .trial = std::move(run.trial)});
  }
  check_task_columns(options, {arguments.begin(), arguments.end()}, file.path);
  if (has_unnamed && !options.task_columns) {
    add_doubt(file, "arguments with no name are taken to be the problem's sizes; `import --task-columns ''` "
                    "makes them knobs");
  }
  return tasks.finish();
}

} // namespace ridgeline::importers
