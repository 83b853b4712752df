#include "app/cli/tune/batch.h"

#include "app/cli/command.h"
#include "app/cli/describe.h"
#include "app/cli/output.h"
#include "app/cli/tune/progress.h"
#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/interrupt.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/export/data/json.h"
#include "core/library/importers/csv/table.h"
#include "core/task/task_list.h"
#include "core/task/user_kernel/kernel_file.h"
#include "core/tuner/study/shared_budget.h"
#include "core/tuner/study/work.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

namespace ridgeline::cli {
namespace {

struct Row {
  std::string name;
  store::Study study;
};

// A row under a task table's headings may look like those of results, as one named "second" does.
bool holds_results(const std::string& path) {
  const std::optional<std::int64_t> line = importers::result_headings_line(path);
  return line && *line <= task_headings_line(path).value_or(*line);
}

// Empty for one plain task.
std::vector<ListedTask> list_tasks(const Arguments& arguments) {
  ListedTask given{.words = arguments.words};
  for (const char* option : {"--expr", "--einsum"}) {
    if (arguments.has(option)) {
      given.option = option;
      given.formula = arguments.options.at(option);
    }
  }
  const std::vector<std::string>& words = given.words;
  if (const auto file = arguments.text("--tasks")) {
    if (!given.option.empty() || std::ranges::any_of(words, [](const std::string& word) {
          return word.find('=') == std::string::npos;
        })) {
      throw InputError("--tasks names the tasks, so only key=value words may come with it");
    }
    return read_task_table(*file, words);
  }
  if (given.option.empty() && !words.empty() && names_file(words.front()) && is_task_table(words.front()) &&
      !holds_results(words.front())) {
    return read_task_table(words.front(), {words.begin() + 1, words.end()});
  }
  const std::vector<ListedTask> tasks = expand_lists(given);
  return tasks.size() > 1 ? tasks : std::vector<ListedTask>();
}

void print_table(const std::vector<Row>& rows) {
  const bool named = std::ranges::any_of(rows, [](const Row& row) { return !row.name.empty(); });
  const bool moves = std::ranges::any_of(rows, [](const Row& row) { return row.study.bytes.has_value(); });
  // A column that nothing fills is left out.
  const auto shown = [&](std::vector<std::string> cells) {
    cells.erase(cells.begin() + 6, cells.begin() + (moves ? 6 : 7));
    cells.erase(cells.begin() + 1, cells.begin() + (named ? 1 : 2));
    return cells;
  };
  Table table(shown({">study", "name", "task", ">time", ">±", ">GFLOPS", ">GiB/s", ">of peak", "vendor",
                     ">trials", "state"}));
  for (const auto& [name, study] : rows) {
    const double time_s = study.best ? study.best->time_s : 0;

    const auto gib_s = study.gib_s(time_s);
    const auto share = study::peak_share(study);
    table.add(shown({std::to_string(study.id), name,
                     study.kind() == store::Kind::generated || study.is_range() ? study.task : study.title,
                     study.best ? format_time(time_s) : "",
                     study.best ? fmt::format("{:.1f}%", 100 * study.best->ci_s / time_s) : "",
                     speed(study, time_s), gib_s ? format_number(*gib_s) : "",
                     share ? fmt::format("{:.0f}%", 100 * *share) : "", against_vendor(study),
                     format_count(study.trials), to_string(study.state)}));
  }
  table.print();
}

void print_json(const std::vector<Row>& rows) {
  using Json = nlohmann::ordered_json;
  JsonList list;
  for (const auto& [name, study] : rows) {
    Json item = Json::parse(exporting::summary_json(study));
    item["name"] = name.empty() ? Json() : Json(name);
    list.add(item.dump(-1, ' ', false, Json::error_handler_t::replace));
  }
  list.finish();
}

store::Study tune_one(store::Library& library, const study::StudyPlan& plan,
                      const std::optional<store::Study>& begun, const std::stop_token& stop) {
  Progress progress;
  const study::Hooks hooks{
      .started = [&](const store::Study& now) { progress.start(now); },
      .trial = [&](const store::Study& now, const Trial& /*trial*/) { progress.update(now); },
      .stop = stop};
  return begun ? study::resume(library, begun->id, plan.budget, hooks) : study::tune(library, plan, hooks);
}

} // namespace

std::vector<BatchTask> read_batch(const Arguments& arguments,
                                  study::StudyPlan (*read_plan)(const Arguments&)) {
  std::vector<BatchTask> tasks;
  for (const ListedTask& listed : list_tasks(arguments)) {
    Arguments own = arguments;
    own.words = listed.words;
    if (!listed.option.empty()) {
      own.options[listed.option] = listed.formula;
    }
    try {
      study::check_plan(tasks.emplace_back(BatchTask{listed.name, read_plan(own)}).plan);
    } catch (const InputError& error) {
      throw InputError((listed.place.empty() ? join(listed.words, " ") : listed.place) + ": " + error.what());
    }
  }
  return tasks;
}

int run_batch(const Arguments& arguments, const std::vector<BatchTask>& tasks) {
  store::Library library = arguments.open_library();
  const Interrupt interrupt;
  std::vector<Row> rows;
  std::map<std::string, store::Study> ended; // By task, since a network has many layers of one shape.
  bool failed = false;
  const bool skips = arguments.has("--skip-tuned") && !arguments.has("--config");
  std::set<std::string> waiting;
  for (const BatchTask& task : tasks) {
    if (const auto tuned = skips && !ended.contains(task.plan.task.text)
                               ? study::find_tuned(library, task.plan)
                               : std::nullopt) {
      tell(fmt::format("Skipped: study {} has tuned {} already\n", tuned->id, printable(tuned->title)));
      ended[task.plan.task.text] = *tuned;
    } else if (!ended.contains(task.plan.task.text)) {
      waiting.insert(task.plan.task.text);
    }
  }
  study::SharedBudget shared(tasks.front().plan.budget, std::ssize(waiting));
  for (std::size_t i = 0; i < tasks.size() && !interrupt.token().stop_requested(); ++i) {
    const std::string& text = tasks[i].plan.task.text;
    if (!ended.contains(text)) {
      tell(fmt::format("[{}/{}] ", i + 1, tasks.size()));
      study::StudyPlan plan = tasks[i].plan;
      plan.budget = arguments.has("--tasks") ? shared.next_share() : plan.budget;
      const std::optional<store::Study> begun = skips ? study::find_unfinished(library, plan) : std::nullopt;
      // With a budget of its own, a study goes on with what is left of that.
      plan.budget = begun && !arguments.has("--tasks") ? store::Budget() : plan.budget;
      const double start_s = now_s();
      const store::Study& study = ended[text] = tune_one(library, plan, begun, interrupt.token());
      shared.spend(study.trials - (begun ? begun->trials : 0), now_s() - start_s);
      if ((study.state == store::State::failed || !study.best) && !interrupt.token().stop_requested()) {
        failed = true;
        complain(fmt::format("study {}: {}", study.id, split(study.message, '\n').front()));
      }
    }
    rows.push_back({tasks[i].name, ended[text]});
  }
  arguments.json() ? print_json(rows) : print_table(rows);
  flush_results();
  if (interrupt.token().stop_requested()) {
    complain("interrupted, with every trial saved. To go on, give the same command with --skip-tuned");
    return exit_interrupted;
  }
  return failed ? exit_failed : exit_done;
}

} // namespace ridgeline::cli
