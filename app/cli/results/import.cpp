#include "app/cli/results/import.h"

#include "app/cli/command.h"
#include "app/cli/describe.h"
#include "app/cli/json.h"
#include "app/cli/output.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/results/import.h"

#include <fmt/core.h>

#include <set>

namespace ridgeline::cli {
namespace {

void print_file(store::Library& library, const results::Imported& file) {
  for (std::size_t i = 0; i < file.studies.size(); ++i) {
    const store::Study study = library.study(file.studies[i]);
    print(fmt::format("Study {}: {}; {} ({} ok){}\n", study.id, subject(study),
                      counted(study.trials, study.kind() != store::Kind::log ? "config" : "record"),
                      format_count(study.ok), file.is_new[i] ? "" : ", in the library already"));
  }
  if (file.duplicates > 0 && file.duplicates < file.records) {
    print(fmt::format("{}: {} of {} were in the library already\n", printable(file.file.filename().string()),
                      format_count(file.duplicates), counted(file.records, "record")));
  }
}

importers::TableOptions table_options(const Arguments& arguments) {
  importers::TableOptions options{.time_column = arguments.text("--time-column").value_or(""),
                                  .time_unit = arguments.text("--time-unit").value_or("")};
  if (const std::optional<std::string> list = arguments.text("--task-columns")) {
    options.task_columns.emplace();
    for (const std::string& name : split(*list, ',')) {
      if (!trim(name).empty()) {
        options.task_columns->emplace_back(trim(name));
      }
    }
  }
  return options;
}

int run_import(const Arguments& arguments) {
  if (arguments.words.empty()) {
    throw InputError(
        "name the files to import: TVM's logs, Kernel Tuner caches, T4 files, CSV tables or libraries");
  }
  return import_files(arguments, arguments.words);
}

} // namespace

int import_files(const Arguments& arguments, const std::vector<std::string>& files) {
  store::Library library = arguments.open_library();
  ImportCounts counts;
  for (const results::Imported& file :
       results::import_files(library, {files.begin(), files.end()}, table_options(arguments))) {
    for (const std::string& warning : file.warnings) {
      complain(warning);
    }
    counts.records += file.records;
    counts.ok += file.ok;
    counts.skipped += file.skipped;
    counts.duplicates += file.duplicates;
    counts.studies.insert(counts.studies.end(), file.studies.begin(), file.studies.end());
    if (!arguments.json()) {
      print_file(library, file);
    }
  }
  counts.tasks = std::ssize(std::set(counts.studies.begin(), counts.studies.end()));
  if (arguments.json()) {
    print(import_json(counts));
  }
  return exit_done;
}

Command import_command() {
  return {.name = "import",
          .summary = "Store other tuners' results, or another library's, as studies",
          .words = "FILE...",
          .options = {{"--time-column", "HEADING", "The column of a CSV table that holds the time"},
                      {"--time-unit", "UNIT", "Its unit: s, ms, us or ns (default: the heading's, else ms)"},
                      {"--task-columns", "A,B",
                       "The columns that describe the problem; each problem becomes a study"}},
          .notes = "It reads AutoTVM and Ansor logs, MetaSchedule databases, Kernel Tuner caches, T4 files, "
                   "CSV tables\n"
                   "and Ridgeline's own libraries and JSON, plain or gzip. Each task becomes a study. What "
                   "the library\n"
                   "has already is not stored again, and if any file cannot be read, nothing is stored.\n",
          .examples = {"import resnet18.log", "import spaces/*.json.gz --json",
                       "import sweep.csv --time-unit us"},
          .run = run_import};
}

} // namespace ridgeline::cli
