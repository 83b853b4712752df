// `studies` and `trials`: what the library holds.
#include "app/cli/command.h"
#include "app/cli/describe.h"
#include "app/cli/output.h"
#include "core/base/units.h"
#include "core/export/data/json.h"
#include "core/tuner/analysis/side_by_side.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::cli {
namespace {

void print_json(const std::vector<store::Study>& studies) {
  JsonList list;
  for (const store::Study& study : studies) {
    list.add(exporting::summary_json(study));
  }
  list.finish();
}

void print_table(const std::vector<store::Study>& studies) {
  if (studies.empty()) {
    tell("Nothing is tuned yet. Try: ridgeline tune matmul m=512 n=512 k=512\n");
    return;
  }
  const bool has_layers =
      std::ranges::any_of(studies, [](const auto& study) { return study.parent.has_value(); });
  const auto shown = [has_layers](std::vector<std::string> row) {
    if (!has_layers) {
      row.erase(row.end() - 2);
    }
    return row;
  };
  Table table(shown({">study", "state", "device", ">threads", "strategy", ">trials", ">time", ">GFLOPS",
                     "vendor", ">part of", "task"}));
  for (const store::Study& study : studies) {
    table.add(
        shown({std::to_string(study.id), to_string(study.state), study.recorded ? "recorded" : study.device,
               study.recorded || study.target.gpu ? "" : std::to_string(study.target.threads), study.strategy,
               format_count(study.trials), study.best ? format_time(study.best->time_s) : "",
               study.best ? speed(study, study.best->time_s) : "", against_vendor(study),
               study.parent ? std::to_string(*study.parent) : "", listed_name(study)}));
  }
  table.print();
}

void print_side_by_side(const std::vector<store::Study>& studies) {
  std::vector<std::string> headings{"study"};
  for (const store::Study& study : studies) {
    headings.push_back(fmt::format(">#{}", study.id));
  }
  Table table(headings);
  for (analysis::SideRow& row : analysis::side_by_side(studies)) {
    row.cells.insert(row.cells.begin(), (!row.is_knob ? "" : row.differs() ? "* " : "  ") + row.name);
    table.add(std::move(row.cells));
  }
  table.print();
}

int run_studies(const Arguments& arguments) {
  store::Library library = arguments.open_library();
  const bool deleted = arguments.has("--deleted");
  if (!arguments.words.empty() && !deleted) {
    std::vector<store::Study> named;
    for (const store::StudyId id : arguments.study_ids()) {
      named.push_back(library.study(id));
    }
    (arguments.json() ? print_json : print_side_by_side)(named);
    return exit_done;
  }
  const std::vector<store::Study> studies = deleted ? library.deleted() : library.studies();
  if (deleted && studies.empty() && !arguments.json()) {
    tell("No study is deleted.\n");
  } else {
    (arguments.json() ? print_json : print_table)(studies);
  }
  return exit_done;
}

void print_trials(store::Library& library, const store::Study& study) {
  std::vector<std::string> headings{">trial", "status", ">time", ">GFLOPS"};
  for (const Knob& knob : study.knobs) {
    headings.push_back(">" + knob.name);
  }
  headings.emplace_back(study.ok < study.trials ? "cause" : "");
  Table table(headings);
  library.for_each_trial(study.id, [&](const Trial& trial) {
    const bool ok = trial.status == Status::ok;
    std::vector<std::string> row{std::to_string(trial.number), to_string(trial.status),
                                 ok ? format_time(trial.time_s) : "", ok ? speed(study, trial.time_s) : ""};
    for (std::size_t knob = 0; knob < study.knobs.size(); ++knob) {
      row.push_back(to_string(study.knobs[knob].values[trial.config[knob]]));
    }
    row.push_back(trial.log.substr(0, trial.log.find('\n')));
    table.add(std::move(row));
  });
  table.print();
}

int run_trials(const Arguments& arguments) {
  const store::StudyId id = arguments.study_id();
  store::Library library = arguments.open_library();
  const store::Study study = library.study(id);
  if (arguments.json()) {
    JsonList list;
    library.for_each_trial(id, [&](const Trial& trial) { list.add(exporting::trial_json(study, trial)); });
    list.finish();
  } else {
    if (study.recorded) {
      tell(subject(study) + "\n");
    } else if (study.is_network()) {
      tell(fmt::format("Each is a time of the whole network; `ridgeline explain {}` lists its layers\n", id));
    } else if (study.is_range()) {
      tell(fmt::format(
          "Each is a set of kernels for the whole range; `ridgeline explain {}` lists its sizes\n", id));
    }
    print_trials(library, study);
  }
  return exit_done;
}

} // namespace

Command studies_command() {
  return {.name = "studies",
          .summary = "List the library's studies, running ones included, or put some side by side",
          .words = "[STUDY...]",
          .options = {{"--deleted", "", "Those that `library restore` can bring back instead"}},
          .notes = "Side by side, a star marks each knob on which the best configs differ.\n",
          .examples = {"studies", "studies 3 4", "studies --json --db project.db"},
          .run = run_studies};
}

Command trials_command() {
  return {.name = "trials",
          .summary = "List a study's trials",
          .words = "STUDY",
          .examples = {"trials 3", "trials 3 --json"},
          .run = run_trials};
}

} // namespace ridgeline::cli
