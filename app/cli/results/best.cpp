// `best`: the result to use for each task and device.
#include "app/cli/describe.h"
#include "app/cli/network/network.h"
#include "app/cli/options.h"
#include "app/cli/output.h"
#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/interrupt.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/device/measure/replay.h"
#include "core/export/data/json.h"
#include "core/results/remeasure.h"
#include "core/results/search.h"
#include "core/results/staleness.h"
#include "core/task/user_kernel/kernel.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::cli {
namespace {

using Studies = std::vector<store::Study>;

void apply_filters(const Arguments& arguments, Studies& studies) {
  if (auto device = arguments.text("--device")) {
    // The library may hold results from a device that this machine lacks.
    if (std::ranges::count(studies, *device, &store::Study::device) == 0 && *device != measure::replay_name) {
      device = measure::find_device(*device, 0).name;
    }
    std::erase_if(studies, [&](const store::Study& study) { return study.device != *device; });
  }
  if (const int threads = arguments.count("--threads", max_threads); threads != 0) {
    std::erase_if(studies, [&](const store::Study& study) { return study.target.threads != threads; });
  }
}

void apply_search(const Arguments& arguments, Studies& studies) {
  const results::Query query{.op = arguments.text("--op").value_or(""),
                             .dtype = arguments.text("--dtype").value_or(""),
                             .words = results::search_words(arguments.text("--search").value_or(""))};
  if (!query.op.empty() || !query.dtype.empty() || !query.words.empty()) {
    std::erase_if(studies,
                  [&](const store::Study& study) { return !query.admits(results::facets_of(study)); });
  }
}

void print_results(const Studies& studies) {
  Table table({">study", "device", ">threads", ">time", ">±", ">GFLOPS", "vendor", ">age", "origin", "state",
               "task"});
  results::Staleness staleness;
  const double now = now_unix_s();
  for (const store::Study& study : studies) {
    const store::Best& best = *study.best;
    table.add({std::to_string(study.id), study.recorded ? "recorded" : study.device,
               study.recorded || study.device != "cpu" ? "" : std::to_string(study.target.threads),
               format_time(best.time_s),
               best.ci_s > 0 ? fmt::format("{:.1f}%", 100 * best.ci_s / best.time_s) : "",
               speed(study, best.time_s), against_vendor(study), results::age_of(study, now),
               results::origin_of(study), staleness.cause(study).empty() ? to_string(study.state) : "stale",
               listed_name(study)});
  }
  table.print();
}

void show(const Arguments& arguments, store::Library& library, const Studies& studies, bool in_full) {
  results::Staleness staleness;
  if (arguments.json()) {
    JsonList list;
    for (const store::Study& study : studies) {
      list.add(exporting::result_json(library.study(study.id), staleness.cause(study)));
    }
    list.finish();
  } else if (in_full) {
    for (const store::Study& study : studies) {
      const std::string cause = staleness.cause(study);
      print(report(library, study) +
            (cause.empty() ? "" : "  stale   " + printable(cause) + "; --remeasure times it again\n"));
    }
  } else if (!studies.empty()) {
    print_results(studies);
  } else {
    tell(library.outlines().empty() ? "Nothing is tuned yet. Try: ridgeline tune matmul m=512 n=512 k=512\n"
                                    : "No result matches.\n");
  }
}

int remeasure(const Arguments& arguments, store::Library& library, const Studies& bests, bool in_full) {
  const Interrupt interrupt;
  Studies done;
  bool all_ran = true;
  for (const store::Study& best : bests) {
    // Each version of a kernel's file has a best, and one race takes the configs of them all.
    if ((!has_kernels(best.kind()) && bests.size() > 1) || interrupt.token().stop_requested() ||
        std::ranges::any_of(done, [&](const store::Study& each) { return study::are_rivals(each, best); })) {
      continue;
    }
    try {
      const study::StudyPlan plan = results::remeasure_plan(library, library.study(best.id));
      tell(fmt::format("Racing {} of {}\n", counted(std::ssize(plan.entrants), "config"),
                       printable(best.title)));
      if (store::Study study = study::tune(library, plan, {.stop = interrupt.token()}); study.best) {
        done.push_back(std::move(study));
      } else if (!interrupt.token().stop_requested()) {
        throw InputError(fmt::format("study {} failed: {}", study.id, study.message));
      }
    } catch (const InputError& error) {
      complain(error.what());
      all_ran = false;
    }
  }
  show(arguments, library, done, in_full);
  return interrupt.token().stop_requested() ? exit_interrupted
         : all_ran && !done.empty()         ? exit_done
                                            : exit_failed;
}

std::optional<results::Offer> find_offer(store::Library& library, const study::StudyPlan& plan) {
  try {
    return results::nearest_config(library, plan);
  } catch (const InputError&) {
    return std::nullopt; // The task cannot run here, which `tune` will explain.
  }
}

// Gives whether there was one.
bool print_offer(const Arguments& arguments, store::Library& library, const study::StudyPlan& plan) {
  const std::optional<results::Offer> offer = find_offer(library, plan);
  if (offer && arguments.json()) {
    print(exporting::offer_json(plan.task.text, *offer) + "\n");
  } else if (offer) {
    const std::string config = to_string(offer->knobs, offer->config);
    print(fmt::format("Untested: the best config of study {} ({}), fitted to this task\n  config  {}\n"
                      "  measure ridgeline tune {} --device {}{} --config {}\n",
                      offer->from.id, printable(offer->from.title), printable(config),
                      printable(plan.task.text), plan.device,
                      plan.threads > 0 ? fmt::format(" --threads {}", plan.threads) : "",
                      printable(shell_quote(config))));
  }
  return offer.has_value();
}

int best_of_task(const Arguments& arguments, store::Library& library, const study::StudyPlan& plan) {
  if (arguments.has("--nearest")) {
    if (!print_offer(arguments, library, plan)) {
      print(arguments.json() ? "null\n" : "");
      complain("the library has no result for this operator on this device");
      return exit_failed;
    }
    return exit_done;
  }
  Studies studies = library.studies_of(plan.task.text);
  apply_filters(arguments, studies);
  std::erase_if(studies, [](const store::Study& study) { return !study.best; });
  const bool has_changed =
      !arguments.has("--remeasure") && !arguments.has("--history") &&
      std::erase_if(studies, [&](const store::Study& study) {
        return plan.task.kernel() && study.fingerprint != plan.task.kernel()->fingerprint;
      }) > 0;
  if (arguments.has("--history")) {
    std::ranges::stable_sort(studies, {}, &store::Study::created_unix_s);
  } else {
    studies = study::best_studies(std::move(studies));
  }
  apply_search(arguments, studies);
  if (studies.empty()) {
    arguments.json() ? JsonList().finish() : (void)print_offer(arguments, library, plan);
    complain(fmt::format("the library has no result for this {}. To get one: ridgeline tune {}",
                         has_changed ? "kernel since it was changed" : "task", plan.task.text));
    return exit_failed;
  }
  if (arguments.has("--remeasure")) {
    return remeasure(arguments, library, studies, true);
  }
  show(arguments, library, studies, !arguments.has("--history"));
  return exit_done;
}

// With whichever shapes it was tuned for.
int best_of_network(const Arguments& arguments) {
  if (arguments.has("--nearest") || arguments.has("--remeasure")) {
    throw InputError(
        "--nearest and --remeasure are for one task, not a network; `ridgeline tasks` lists those");
  }
  const std::filesystem::path path = read_model(arguments).path;
  store::Library library = arguments.open_library();
  Studies studies = library.outlines();
  std::erase_if(studies, [&](const store::Study& study) {
    return !study.is_network() || !study.best || network::parse_model(study.task).path != path;
  });
  apply_filters(arguments, studies);
  if (!arguments.has("--history")) {
    studies = study::best_studies(std::move(studies));
  }
  apply_search(arguments, studies);
  if (!studies.empty() || arguments.json()) {
    show(arguments, library, studies, false);
  }
  if (studies.empty()) {
    complain("the library has no result for this network. To get one: ridgeline tune " +
             shell_quote(arguments.words.front()));
  }
  return studies.empty() ? exit_failed : exit_done;
}

int run_best(const Arguments& arguments) {
  if (names_network(arguments)) {
    return best_of_network(arguments);
  }
  if (!arguments.words.empty() || arguments.has_formula()) {
    const study::StudyPlan plan = arguments.plan();
    store::Library library = arguments.open_library();
    return best_of_task(arguments, library, plan);
  }
  if (arguments.has("--history") || arguments.has("--nearest")) {
    throw InputError("--history and --nearest need a task, such as: matmul m=512 n=512 k=512");
  }
  store::Library library = arguments.open_library();
  Studies studies = library.outlines();
  apply_filters(arguments, studies);
  studies = study::best_studies(std::move(studies));
  apply_search(arguments, studies);
  if (arguments.has("--remeasure")) {
    return remeasure(arguments, library, studies, false);
  }
  show(arguments, library, studies, false);
  return exit_done;
}

} // namespace

Command best_command() {
  return {.name = "best",
          .summary = "Show the best result for each task, device and thread count",
          .words = "[TASK]",
          .options = {expr_option(),
                      einsum_option(),
                      {"--device", "NAME", "Only results from this device"},
                      {"--threads", "N", "Only results for this many threads"},
                      {"--op", "NAME", "Only this operator; also expression, kernel or network"},
                      {"--dtype", "TYPE", "Only this type"},
                      {"--search", "WORDS",
                       "Only results with all these in their name, shape, device, origin or tags"},
                      {"--history", "", "Every result for the task, oldest first"},
                      {"--nearest", "", "The config of the most alike task, fitted to this one and untested"},
                      {"--remeasure", "",
                       "Race each result's top configs again, and store that as the new result"}},
          .examples = {"best", "best matmul m=512 n=512 k=512 --json", "best --op conv2d --search 56x56",
                       "best matmul m=512 n=512 k=512 --remeasure"},
          .run = run_best};
}

} // namespace ridgeline::cli
