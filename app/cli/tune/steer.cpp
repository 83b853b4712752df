// `steer`: changes the course of a study that another process is running.
#include "app/cli/options.h"
#include "app/cli/output.h"
#include "core/base/error.h"
#include "core/export/data/json.h"
#include "core/tuner/study/study.h"

#include <fmt/core.h>

namespace ridgeline::cli {
namespace {

std::optional<store::Request> read_request(const Arguments& arguments) {
  std::optional<store::Request> found;
  for (const store::Request request : {store::Request::run, store::Request::pause, store::Request::stop}) {
    if (arguments.has(std::string("--") + to_string(request))) {
      if (found) {
        throw InputError("give only one of --pause, --run and --stop");
      }
      found = request;
    }
  }
  return found;
}

int run_steer(const Arguments& arguments) {
  const store::StudyId id = arguments.study_id();
  const store::Budget more{.trials = arguments.integer("--trials", 1, max_trials),
                           .time_s = arguments.duration("--time")};
  const std::optional<store::Request> request = read_request(arguments);
  if (!more.trials && !more.time_s && !request && !arguments.has("--only") && !arguments.has("--config")) {
    throw InputError("say what to change; `ridgeline steer --help` lists the ways");
  }
  store::Library library = arguments.open_library();
  const store::Study study = library.study(id);
  if (study.is_network() && (arguments.has("--only") || arguments.has("--config"))) {
    throw InputError(
        fmt::format("study {} is a network; --only and --config are for one of its tasks' studies", id));
  }
  if (study.is_range() && (arguments.has("--only") || arguments.has("--config"))) {
    throw InputError(
        fmt::format("study {} has a range of sizes; --only and --config are for the study of one size", id));
  }
  if (!store::is_live(study.state)) {
    throw InputError(fmt::format("study {0} is not running; `ridgeline resume {0}` takes the same budgets{1}",
                                 id, study.has_parts() ? "" : ", --only and --config"));
  }
  std::vector<Config> configs;
  if (arguments.has("--config")) {
    const measure::Problem problem = study::problem_of(study);
    for (const std::string& text : arguments.all("--config")) {
      configs.push_back(study::parse_config(problem, text));
    }
  }
  if (arguments.has("--only")) {
    study::narrow(library, id, arguments.all("--only"));
  }
  if (more.trials || more.time_s) {
    try {
      library.add_budget(id, more);
    } catch (const InputError&) {
      library.set_narrowing(id, study.narrowing); // A refused command changes nothing.
      throw;
    }
  }
  for (const Config& config : configs) {
    library.enqueue(id, config);
  }
  if (request) {
    library.set_request(id, *request);
  }
  print(arguments.json() ? exporting::summary_json(library.study(id)) + "\n"
                         : fmt::format("Study {} will follow this from its next config\n", id));
  return exit_done;
}

} // namespace

Command steer_command() {
  return {.name = "steer",
          .summary = "Narrow, extend, pause or stop a running study",
          .words = "STUDY",
          .options = {only_option(),
                      {"--config", "K=V,...", "Measure this config next; may be repeated"},
                      {"--trials", "N", "Raise its limit on trials by this many"},
                      {"--time", "SECONDS", "Raise its limit on time by this much"},
                      {"--pause", "", "Hold it once the trials in flight have ended"},
                      {"--run", "", "Let a paused study go on"},
                      {"--stop", "", "End it, with a brief final race"}},
          .examples = {"steer 3 --only mr=6 --only kc=64..256", "steer 3 --only all --time 60",
                       "steer 3 --config mr=4,nr=32"},
          .run = run_steer};
}

} // namespace ridgeline::cli
