// `bandwidth`: runs a sweep, or shows a stored one.
#include "app/cli/options.h"
#include "app/cli/output.h"
#include "app/cli/tune/progress.h"
#include "app/cli/tune/sweep_report.h"
#include "core/base/error.h"
#include "core/base/interrupt.h"

#include <fmt/core.h>

namespace ridgeline::cli {
namespace {

const std::vector<std::string> sweep_keys{"pattern", "dtype", "xo", "k", "xi", "bx", "tx", "vec", "kib"};

SweepResult stored(store::Library& library, store::StudyId id) {
  const store::Study study = library.study(id);
  return {study, study::read_cells(library, study)};
}

std::optional<SweepResult> other_sweep(const Arguments& arguments, store::Library& library) {
  const auto id = arguments.integer("--against", 1, INT64_MAX);
  return id ? std::optional(stored(library, *id)) : std::nullopt;
}

void show_sweep(const Arguments& arguments, const SweepResult& result,
                const std::optional<SweepResult>& other) {
  arguments.json() ? print(sweep_json(result, other)) : print_sweep(result, other);
  flush_results();
}

study::StudyPlan read_sweep_plan(const Arguments& arguments, const std::map<std::string, std::string>& keys) {
  const int threads = arguments.count("--threads", max_threads);
  study::StudyPlan plan =
      study::sweep_plan(measure::find_device(arguments.text("--device").value_or("cpu"), threads), keys);
  plan.threads = threads;
  plan.timing.repeat =
      static_cast<int>(arguments.integer("--repeat", 1, 100'000).value_or(plan.timing.repeat));
  plan.timing.flush_cache = arguments.has("--flush-cache");
  plan.budget.time_s = arguments.duration("--time");
  return plan;
}

int run_bandwidth(const Arguments& arguments) {
  std::map<std::string, std::string> keys;
  for (const std::string& key : sweep_keys) {
    if (const auto value = arguments.text("--" + key)) {
      keys[key] = *value;
    }
  }
  if (!arguments.words.empty()) {
    if (!keys.empty() || arguments.has("--device")) {
      throw InputError("name a stored sweep to show it, or give the options of a new one, but not both");
    }
    const store::StudyId id = arguments.study_id();
    store::Library library = arguments.open_library();
    show_sweep(arguments, stored(library, id), other_sweep(arguments, library));
    return exit_done;
  }
  const Interrupt interrupt;
  const study::StudyPlan plan = read_sweep_plan(arguments, keys);
  store::Library library = arguments.open_library();
  const std::optional<SweepResult> other = other_sweep(arguments, library);
  const store::Study study = [&] {
    Progress progress;
    return study::tune(library, plan,
                       {.started = [&](const store::Study& now) { progress.start(now); },
                        .trial = [&](const store::Study& now, const Trial&) { progress.update(now); },
                        .stop = interrupt.token()});
  }();
  show_sweep(arguments, stored(library, study.id), other);
  if (interrupt.token().stop_requested()) {
    complain(fmt::format("interrupted, with every cell saved. To go on: ridgeline resume {}", study.id));
    return exit_interrupted;
  }
  if (study.state == store::State::failed || !study.best) {
    complain(study.message);
    return exit_failed;
  }
  return exit_done;
}

std::string bandwidth_notes() {
  std::string text =
      "Times a pattern for every combination of --bx, --tx and --vec, and prints GiB/s. With a "
      "STUDY, shows that sweep.\nA LIST is such as 8,16,48, or 8..256 for the doublings between. "
      "On cpu, bx is the number of chunks, tx the\nthreads and vec the vector lanes, and their "
      "defaults fit the machine.\n\nPatterns:\n";
  for (const PatternEntry& pattern : patterns()) {
    text += fmt::format("  {:<9} {}\n", pattern.name, pattern.summary);
  }
  return text;
}

} // namespace

Command bandwidth_command() {
  return {
      .name = "bandwidth",
      .summary = "Sweep a device's memory bandwidth over launch shapes or sizes",
      .words = "[STUDY]",
      .options = {{"--device", "NAME", "Where to run; `ridgeline devices` lists them (default: cpu)"},
                  {"--pattern", "NAME", "One of those below (default: sum)"},
                  {"--dtype", "TYPE", "f32, f64, f16, bf16, i32, i8 or u8 (default: f32)"},
                  {"--xo", "N", "Rows (default: 1024, or fewer on cpu or if memory is short)"},
                  {"--k", "N", "Terms of each sum (default: 64; 16 for write, copy and triad)"},
                  {"--xi", "N", "Columns (default: 4096)"},
                  {"--bx", "LIST", "Blocks along xo (default: 8..256)"},
                  {"--tx", "LIST", "Threads in a block (default: 32..1024)"},
                  {"--vec", "LIST", "Vector lanes (default: 1,2,4)"},
                  {"--kib", "LIST", "Sizes in KiB, for cache and transfer (default: up to 256 MiB or more)"},
                  {"--against", "STUDY", "Also give each cell as a ratio to that stored sweep's"},
                  {"--threads", "N", "The most threads, on cpu (default: all cores)"},
                  {"--repeat", "N", "Samples of each cell (default: 3; 7 for cache and transfer)"},
                  {"--flush-cache", "", "Evict the arrays from the caches before each call"},
                  {"--time", "SECONDS", "End after this long, even with cells left"}},
      .notes = bandwidth_notes(),
      .examples = {"bandwidth", "bandwidth --device opencl:0 --bx 16..128 --tx 64,256 --vec 4",
                   "bandwidth --pattern cache", "bandwidth --dtype f16 --against 3",
                   "bandwidth 4 --against 3"},
      .run = run_bandwidth};
}

} // namespace ridgeline::cli
