// `tune` and `resume`.
#include "app/cli/describe.h"
#include "app/cli/network/network.h"
#include "app/cli/options.h"
#include "app/cli/output.h"
#include "app/cli/tune/batch.h"
#include "app/cli/tune/compile_only.h"
#include "app/cli/tune/progress.h"
#include "core/base/error.h"
#include "core/base/interrupt.h"
#include "core/base/text.h"
#include "core/device/measure/counters.h"
#include "core/export/data/json.h"
#include "core/tuner/search/strategies.h"
#include "core/tuner/study/resumption.h"
#include "core/tuner/study/study.h"

#include <fmt/core.h>

#include <span>

namespace ridgeline::cli {
namespace {

constexpr int max_jobs = 256;
constexpr int max_calls = 1'000'000'000;
constexpr int max_samples = 100'000;

store::Budget read_budget(const Arguments& arguments) {
  return {.trials = arguments.integer("--trials", 1, max_trials),
          .time_s = arguments.duration("--time"),
          .early_stop = arguments.integer("--early-stop", 1, max_trials)};
}

study::StudyPlan with_search(const Arguments& arguments, study::StudyPlan plan) {
  plan.jobs = arguments.count("--jobs", max_jobs);
  plan.strategy = search::find_strategy(arguments.text("--strategy").value_or(plan.strategy)).name;
  plan.options = search::parse_options(arguments.all("--option"));
  search::find_strategy(plan.strategy).check(plan.options);
  plan.transfer = !arguments.has("--no-transfer");
  plan.model = arguments.text("--model");
  plan.objective = arguments.text("--objective").value_or(plan.objective);
  if (plan.task.recording() && arguments.has("--accuracy")) {
    throw InputError("--accuracy is not for a recorded space, whose times are fixed");
  }
  plan.accuracy = arguments.accuracy().value_or(plan.accuracy);
  plan.only = arguments.all("--only");
  plan.budget = read_budget(arguments);
  plan.seed = arguments.seed();
  plan.config = arguments.text("--config");
  plan.counters = arguments.has("--counters");
  TimingOptions& timing = plan.timing;
  timing.number = arguments.count("--number", max_calls);
  timing.repeat = arguments.count("--repeat", max_samples);
  timing.min_repeat_ms = arguments.duration("--min-repeat-ms", true).value_or(timing.min_repeat_ms);
  timing.flush_cache = arguments.has("--flush-cache");
  timing.timeout_s = arguments.duration("--timeout").value_or(timing.timeout_s);
  timing.build_timeout_s = arguments.duration("--build-timeout").value_or(timing.build_timeout_s);
  return plan;
}

study::StudyPlan read_plan(const Arguments& arguments) {
  return with_search(arguments, arguments.plan());
}

void show(const Arguments& arguments, store::Library& library, const store::Study& study) {
  print(arguments.json() ? exporting::report_json(library, study) + "\n" : report(library, study));
  flush_results();
}

std::string usual_export(const store::Study& study) {
  return study.kind() != store::Kind::generated && !study.is_range() ? "defines -o best.h"
         : study.target.gpu ? to_string(study.target.gpu->api) + std::string(" -o DIR")
                            : "lib -o DIR";
}

int follow(const Arguments& arguments, store::Library& library,
           const std::function<store::Study(const study::Hooks&)>& run) {
  const Interrupt interrupt;
  const store::Study study = [&] {
    Progress progress;
    return run({.started = [&](const store::Study& now) { progress.start(now); },
                .trial = [&](const store::Study& now, const Trial& /*trial*/) { progress.update(now); },
                .stop = interrupt.token()});
  }();
  show(arguments, library, study);
  if (interrupt.token().stop_requested()) {
    complain("interrupted, with every trial saved. To go on: " +
             arguments.follow_up(fmt::format("resume {}", study.id)));
    return exit_interrupted;
  }
  if (study.state == store::State::failed || !study.best) {
    // A compiler's log follows its first line.
    const std::vector<std::string> lines = split(study.message, '\n');
    complain(lines.front());
    for (const std::string& line : std::span(lines).subspan(1)) {
      tell(printable(line) + "\n");
    }
    return exit_failed;
  }
  if (!arguments.json() && !study.recorded) {
    tell("To use it: " +
         arguments.follow_up(fmt::format("export {} --format {}", study.id, usual_export(study))) + "\n");
  }
  return exit_done;
}

// Whether to read them: a device that has none is tuned all the same.
bool check_counters(const study::StudyPlan& plan) {
  const auto why = plan.counters && !plan.task.recording() ? measure::why_no_counters(study::device_of(plan))
                                                           : std::nullopt;
  if (why) {
    complain("--counters: " + *why + ". Tuning goes on without them");
  }
  return plan.counters && !why;
}

int run_several(const Arguments& arguments, std::vector<BatchTask> tasks) {
  if (arguments.has("--compile-only")) {
    throw InputError("--compile-only takes one task, not a list or a table of them");
  }
  std::map<std::string, bool> counts; // By device.
  for (BatchTask& task : tasks) {
    if (!counts.contains(task.plan.device)) {
      counts[task.plan.device] = check_counters(task.plan);
    }
    task.plan.counters = counts[task.plan.device];
  }
  return run_batch(arguments, tasks);
}

int tune_network(const Arguments& arguments) {
  for (const char* option : {"--compile-only", "--tasks"}) {
    if (arguments.has(option)) {
      throw InputError(fmt::format("{} is not for a network; `ridgeline tasks` lists its tasks", option));
    }
  }
  const network::NetworkPlan plan{
      .model = read_model(arguments),
      .settings = {.allows_vendor = arguments.has("--allow-vendor"),
                   .shares_equally = arguments.has("--equal-shares"),
                   .layout = arguments.text("--layout").value_or("")},
      .each = with_search(arguments, {.device = arguments.text("--device").value_or("cpu"),
                                      .threads = arguments.count("--threads", max_threads)})};
  store::Library library = arguments.open_library();
  return follow_network(arguments, library,
                        [&](const network::Hooks& hooks) { return network::tune(library, plan, hooks); });
}

int run_tune(const Arguments& arguments) {
  if (names_network(arguments)) {
    return tune_network(arguments);
  }
  if (!arguments.file()) {
    refuse_network_options(arguments);
  }
  if (std::vector<BatchTask> tasks = read_batch(arguments, read_plan); !tasks.empty()) {
    return run_several(arguments, std::move(tasks));
  }
  study::StudyPlan plan = read_plan(arguments);
  refuse_network_options(arguments);
  if (arguments.has("--compile-only")) {
    return run_compile_only(arguments, plan);
  }
  plan.counters = check_counters(plan);
  store::Library library = arguments.open_library();
  if (arguments.has("--skip-tuned") && !plan.config) {
    if (const auto tuned = study::find_tuned(library, plan)) {
      tell(fmt::format("Skipped: study {} has tuned this task already\n", tuned->id));
      show(arguments, library, *tuned);
      return exit_done;
    }
  }
  return follow(arguments, library,
                [&](const study::Hooks& hooks) { return study::tune(library, plan, hooks); });
}

int run_resume(const Arguments& arguments) {
  const store::StudyId id = arguments.study_id();
  const store::Budget more = read_budget(arguments);
  store::Library library = arguments.open_library();
  if (library.study(id).is_network()) {
    if (arguments.has("--only") || arguments.has("--config")) {
      throw InputError(
          fmt::format("study {} is a network; --only and --config are for one of its tasks' studies", id));
    }
    return follow_network(arguments, library, [&](const network::Hooks& hooks) {
      return network::resume(library, id, more, hooks);
    });
  }
  if (arguments.has("--only")) {
    if (store::is_live(library.study(id).state)) {
      throw InputError(
          fmt::format("study {0} is still running; `ridgeline steer {0} --only` narrows it", id));
    }
    study::narrow(library, id, arguments.all("--only"));
  }
  return follow(arguments, library, [&](const study::Hooks& hooks) {
    study::Hooks announcing = hooks;
    announcing.started = [&](const store::Study& started) {
      if (started.id != id) {
        complain(study::successor_note(id, started.id));
      }
      if (hooks.started) {
        hooks.started(started);
      }
    };
    return study::resume(library, id, more, announcing, arguments.text("--config"));
  });
}

std::string tune_notes() {
  std::string text = fmt::format(
      "TASK is an operator and its keys (see `ridgeline ops`), or --expr and an extent "
      "for each index,\nor a CUDA, OpenCL, C or C++ kernel with its description, or a T1 "
      "file,\nor a Kernel Tuner cache or T4 file, whose recorded times are replayed,\nor an ONNX or TFLite "
      "network, whose layers share the budget.\n"
      "Lists such as m=128,256 dtype=f32,f64, or a CSV with a task in each row, tune each task in "
      "turn with the\nwhole budget, and end with one table. A list of stride, pad, dilation or "
      "const has slashes: stride=1/2.\n"
      "A range such as m=1..512 is one study, whose export serves every size in it.\n"
      "A study ends at the first budget that it reaches; with none, after {} seconds, or {} "
      "trials of a replay.\n\nStrategies and their options:\n",
      study::default_time_s, study::default_replay_trials);
  for (const search::StrategyEntry& strategy : search::strategies()) {
    text += fmt::format("  {:<7} {}\n", strategy.name, strategy.summary);
    for (const search::OptionSpec& option : strategy.options) {
      text += fmt::format("    {:<22} {}; {}\n", option.name + "=" + option.fallback, option.help,
                          option.allowed());
    }
  }
  return text;
}

} // namespace

Command tune_command() {
  const study::StudyPlan usual;
  Command command{
      .name = "tune",
      .summary = "Search for the fastest config of a task",
      .words = "TASK",
      .options =
          {
              expr_option(),
              einsum_option(),
              device_option(),
              target_option(),
              threads_option(),
              {"--jobs", "N", "Builds to run at once (default: chosen from the cores)"},
              {"--strategy", "NAME", fmt::format("What picks the configs (default: {})", usual.strategy)},
              {"--option", "NAME=VALUE", "One of the strategy's options, listed below; may be repeated"},
              {"--objective", "WHAT",
               "time (default), energy, a metric or a formula of them; max:WHAT maximises"},
              accuracy_option(),
              {"--compile-only", "",
               fmt::format("Build configs (default: {}) and run none; takes --device cuda:sm_90",
                           default_builds)},
              only_option(),
              {"--no-transfer", "", "Do not start from what the library knows of like tasks"},
              {"--model", "FILE", "Start from a cost model that `ridgeline model train` saved"},
              {"--trials", "N", "End after this many configs, failed ones included"},
              {"--time", "SECONDS", "End after this long, final race included"},
              {"--early-stop", "N", "End after this many trials in a row with no new best"},
              {"--seed", "N", "For the strategy and the test data (default: drawn, and stored)"},
              {"--config", "K=V,...", "Measure only this config; knobs left out take the model's choice"},
              {"--tasks", "FILE", "A task on each line, or a CSV of them; they share --time and --trials"},
              {"--skip-tuned", "",
               "Report the library's result if a study has finished this task here with today's tools"},
              {"--number", "N", "Calls in each sample (default: enough to time)"},
              {"--repeat", "N", "Samples in each trial (default: until the interval decides)"},
              {"--min-repeat-ms", "MS", "Raise the calls in a sample until it lasts this long"},
              {"--flush-cache", "", "Evict the kernel's data from the caches before each call"},
              {"--counters", "", "Add the hardware's counters to each trial, where the device has them"},
              {"--timeout", "SECONDS",
               fmt::format("For a check or a sample (default: {})", usual.timing.timeout_s)},
              {"--build-timeout", "SECONDS",
               fmt::format("For a build (default: {})", usual.timing.build_timeout_s)},
          },
      .notes = tune_notes(),
      .examples = {"tune matmul m=1024 n=1024 k=1024 --time 60",
                   "tune conv2d n=1 ic=64 h=56 w=56 oc=64 kh=3 kw=3 pad=1 const=W --trials 200",
                   "tune --expr 'C[i,j] += A[i,k] * B[j,k]' i=256 j=256 k=512 --threads 1 --json",
                   "tune matmul m=4096 n=4096 k=4096 dtype=f16 --device cuda:sm_90 --compile-only",
                   "tune matmul m=128,256,512 n=512 k=512 --time 10",
                   "tune dense m=1..512 n=768 k=768 const=W",
                   "tune --tasks layers.csv const=W --time 600 --skip-tuned", "tune resnet50.onnx --time 600",
                   "tune stencil.cu --objective energy",
                   "tune recorded.json.gz --strategy ga --option population=40 --trials 100"},
      .run = run_tune};
  std::ranges::copy(network_options(), std::back_inserter(command.options));
  return command;
}

Command resume_command() {
  return {.name = "resume",
          .summary = "Go on with a study, measuring nothing twice",
          .words = "STUDY",
          .options = {{"--trials", "N", "This many more configs"},
                      {"--time", "SECONDS", "This much more time"},
                      {"--early-stop", "N", "End after this many trials in a row with no new best"},
                      only_option(),
                      {"--config", "K=V,...", "Add only this config to the study"}},
          .notes = fmt::format("With no budget, it uses what the study has left, or {} seconds if nothing "
                               "is\n({} trials on a replay).\n",
                               study::default_time_s, study::default_replay_trials),
          .examples = {"resume 3", "resume 3 --trials 500", "resume 3 --only mr=6 --only kc=all"},
          .run = run_resume,
          .opens_devices = true};
}

} // namespace ridgeline::cli
