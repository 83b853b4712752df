#include "app/cli/tune/compile_only.h"

#include "app/cli/command.h"
#include "app/cli/describe.h"
#include "app/cli/output.h"
#include "core/base/interrupt.h"
#include "core/export/data/json.h"
#include "core/tuner/study/builds.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::cli {
namespace {

void print_builds(const study::Builds& builds) {
  Table table({">build", "status", ">registers", ">spill bytes", ">shared bytes", ">occupancy", "config"});
  for (const Trial& trial : builds.trials) {
    const auto figure = [&](const char* name, double scale = 1, const char* unit = "") {
      const auto found = trial.metrics.find(name);
      return found == trial.metrics.end() ? "" : fmt::format("{:.0f}{}", found->second * scale, unit);
    };
    table.add({std::to_string(trial.number), to_string(trial.status), figure("registers"),
               figure("spill_bytes"), figure("shared_bytes"), figure("occupancy", 100, "%"),
               to_string(builds.knobs, trial.config)});
  }
  table.print();
  for (const Trial& trial : builds.trials) {
    if (trial.status != Status::ok) {
      print(
          fmt::format("build {}: {}\n", trial.number, printable(trial.log.substr(0, trial.log.find('\n')))));
    }
  }
}

} // namespace

int run_compile_only(const Arguments& arguments, const study::StudyPlan& plan) {
  const Interrupt interrupt;
  study::StudyPlan limited = plan;
  if (!plan.budget.trials && !plan.budget.time_s) {
    limited.budget.trials = default_builds;
  }
  const study::Builds builds = study::build_only(limited, interrupt.token());
  const auto ok = std::ranges::count(builds.trials, Status::ok, &Trial::status);
  if (arguments.json()) {
    print(exporting::builds_json(plan.task.text, builds) + "\n");
  } else {
    print_builds(builds);
  }
  flush_results();
  tell(fmt::format(
      "{} of {} built for {} and fit it. None was run, so there is no time, and nothing is stored.\n", ok,
      counted(std::ssize(builds.trials), "config"), builds.device));
  return interrupt.token().stop_requested() ? exit_interrupted : ok > 0 ? exit_done : exit_failed;
}

} // namespace ridgeline::cli
