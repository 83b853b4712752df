#include "core/library/importers/csv/table.h"

#include "core/base/error.h"
#include "core/library/importers/csv/table_tasks.h"
#include "core/library/importers/google_benchmark/google_benchmark.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

namespace ridgeline::importers {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

// What a first reading of the table shows.
struct Survey {
  std::set<std::string> varying; // The knobs that have more than one value.
  WorkRange work;
};

Survey survey_table(const fs::path& path, const Columns& columns) {
  Survey survey;
  Recording unused;
  TableRows rows(path, columns, unused);
  std::map<std::string, Value> first;
  while (std::optional<Cells> cells = rows.next()) {
    if (const std::optional<TableRow> row = rows.read(std::move(*cells))) {
      survey.work.add(*row);
      for (const Json& setting : row->settings.items) {
        if (const Value value = value_of(setting);
            first.try_emplace(setting.key, value).first->second != value) {
          survey.varying.insert(setting.key);
        }
      }
    }
  }
  return survey;
}

// The columns that tell the table's tasks apart. One such as `n` or `size` may as well be a knob, so it
// counts only if the rows' GFLOPS show that they did different work.
Names find_task_keys(const fs::path& path, const Columns& columns, const TableOptions& options,
                     Recording& file) {
  check_task_columns(options, columns.knob_names(), path);
  if (options.task_columns) {
    return *options.task_columns;
  }
  Names keys = columns.task_keys;
  Names sizes = columns.knob_names();
  std::erase_if(sizes, [&](const std::string& name) {
    return !names_a_size(name) || std::ranges::count(keys, name) > 0;
  });
  if (keys.empty() && sizes.empty()) {
    return {};
  }
  const Survey survey = survey_table(path, columns);
  for (Names* names : {&keys, &sizes}) {
    std::erase_if(*names, [&](const std::string& name) { return !survey.varying.contains(name); });
  }
  if (survey.work.differs()) {
    keys.insert(keys.end(), sizes.begin(), sizes.end());
  } else if (!sizes.empty() && !survey.work.flops()) {
    add_doubt(file, fmt::format("the column '{}' is taken to be a knob; if it is the problem's size, name it "
                                "with `import --task-columns`",
                                sizes.front()));
  }
  return keys;
}

// A time that lost its last digits is still a number.
class LastRowWatch {
public:
  void add(const Trial& trial) {
    ++rows_;
    min_before_s_ = std::min(min_before_s_, std::exchange(last_s_, trial.time_s));
  }
  [[nodiscard]] bool is_far_ahead() const { return rows_ > 2 && last_s_ > 0 && min_before_s_ > 5 * last_s_; }

private:
  std::int64_t rows_ = 0;
  double last_s_ = HUGE_VAL; // 0 if it failed.
  double min_before_s_ = HUGE_VAL;
};

} // namespace

std::optional<std::int64_t> result_headings_line(const fs::path& path) {
  try {
    return find_columns(path, {}).line;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::vector<Recording> read_table(const fs::path& path, const TableOptions& options, Recording file,
                                  const TrialSink& sink) {
  const Columns columns = find_columns(path, options);
  TableRows rows(path, columns, file);
  if (columns.kind == Columns::Kind::google_benchmark) {
    return read_google_benchmark(rows, options, file, sink);
  }
  const Names keys = find_task_keys(path, columns, options, file);
  TableTasks tasks(file, sink, sink && keys.empty() ? StagingFile::Place::disk : StagingFile::Place::memory);
  LastRowWatch last_row;
  WorkRange work;
  while (std::optional<Cells> cells = rows.next()) {
    if (std::optional<TableRow> row = rows.read(std::move(*cells))) {
      last_row.add(row->trial);
      work.add(*row);
      tasks.add("", keys, std::move(*row));
    }
  }
  if (keys.empty() && columns.roles.back() == Columns::Role::time && last_row.is_far_ahead()) {
    add_doubt(file, "its last row is far faster than all others, so see that it is whole");
  }
  if (keys.empty() && !options.task_columns && work.differs()) {
    add_doubt(file, "by their GFLOPS its rows did different work; if they are of several problems, name the "
                    "columns that tell those apart with `import --task-columns`");
  }
  return tasks.finish();
}

} // namespace ridgeline::importers
