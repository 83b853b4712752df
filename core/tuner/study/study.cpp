#include "core/tuner/study/study.h"

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compiler/rewrite/algorithms.h"
#include "core/device/measure/counters.h"
#include "core/device/measure/device_fit.h"
#include "core/device/measure/remote.h"
#include "core/device/measure/replay.h"
#include "core/device/measure/workers/toolchain.h"
#include "core/task/user_kernel/kernel.h"
#include "core/tuner/search/strategies.h"
#include "core/tuner/study/loop/task_loop.h"
#include "core/tuner/study/range/range_loop.h"
#include "core/tuner/study/range/range_report.h"
#include "core/tuner/study/recorded.h"
#include "core/tuner/study/resumption.h"
#include "core/tuner/study/transfer/transfer.h"

#include <fmt/core.h>

#include "core/compiler/schedule/groups.h"
#include <algorithm>
#include <cmath>

namespace ridgeline::study {
namespace {

void require(bool holds, const char* message) {
  if (!holds) {
    throw InputError(message);
  }
}

bool is_positive(double value) {
  return value > 0 && std::isfinite(value);
}

void check_timing(const TimingOptions& timing) {
  require(timing.number >= 0 && timing.repeat >= 0, "the counts of calls and samples cannot be negative");
  require(timing.min_repeat_ms == 0 || is_positive(timing.min_repeat_ms),
          "a sample's length cannot be negative");
  require(is_positive(timing.timeout_s) && is_positive(timing.build_timeout_s),
          "timeouts must be above 0 seconds");
}

bool is_empty(const store::Budget& budget) {
  return !budget.trials && !budget.time_s && !budget.early_stop;
}

store::Budget default_budget(const store::Study& study) {
  return study.recorded ? store::Budget{.trials = study.trials + default_replay_trials}
                        : store::Budget{.time_s = study.wall_s + default_time_s};
}

// The limits that a study has not reached yet.
store::Budget unspent(const store::Study& study) {
  store::Budget left = study.budget;
  const bool spent = study.state == store::State::done || (left.trials && study.trials >= *left.trials) ||
                     (left.time_s && study.wall_s >= *left.time_s);
  return spent || is_empty(left) ? default_budget(study) : left;
}

store::Budget extended(const store::Study& study, const store::Budget& more) {
  if (is_empty(more)) {
    return unspent(study);
  }
  store::Budget budget = more;
  if (budget.trials) {
    *budget.trials += std::min(study.trials, INT64_MAX - *budget.trials);
  }
  if (budget.time_s) {
    *budget.time_s += study.wall_s;
  }
  return budget;
}

std::optional<Config> single(const measure::Problem& problem, const std::optional<std::string>& text) {
  return text ? std::optional(parse_config(problem, *text)) : std::nullopt;
}

Narrowing checked_narrowing(const Space& space, const std::vector<std::string>& terms,
                            const Narrowing& before) {
  Narrowing narrowing = parse_narrowing(space.knobs(), terms, before);
  if (!narrowing.empty() && !space.narrowed(narrowing).is_inhabited()) {
    throw InputError("--only: no valid config was found with " +
                     join(terms_of(space.knobs(), narrowing), " "));
  }
  return narrowing;
}

std::unique_ptr<measure::Device> open_device(const store::Study& study, const StudyPlan& plan,
                                             const measure::DeviceInfo& info, const Objective& objective,
                                             const Hooks& hooks) {
  if (plan.task.recording()) {
    return study.device == measure::replay_name
               ? measure::open_replay(plan.task.recording())
               : measure::remote()->open_replay(study.device, plan.task.recording());
  }
  const measure::DeviceOptions options{.timing = study.timing,
                                       .jobs = study.jobs,
                                       .seed = study.seed,
                                       .measures_energy = objective.needs_energy(),
                                       .reads_counters = plan.counters};
  return hooks.open_device ? hooks.open_device(plan.task, info, options)
                           : measure::open_device(plan.task, info, options);
}

// Only the task, or the recording.
StudyPlan plan_of(const store::Study& study) {
  if (study.is_network()) {
    throw InputError(fmt::format("study {} is a whole network, and this takes the study of one task; "
                                 "`ridgeline studies` lists those of its layers",
                                 study.id));
  }
  if (study.is_range()) {
    throw InputError(fmt::format("study {0} has a range of sizes, and this takes the study of one size; "
                                 "`ridgeline explain {0}` lists those",
                                 study.id));
  }
  return study.recorded ? replay_plan(recording_of(study))
                        : StudyPlan{.task = parse_task_text(study.task), .accuracy = study.accuracy};
}

// The library does not keep the option, but the trials show it.
bool read_counters(store::Library& library, const store::Study& study) {
  return !study.recorded && study.best &&
         std::ranges::any_of(library.trials(study.id, study.best->trial - 1, 1), measure::has_counters);
}

void check_knobs(const store::Study& study, const measure::Problem& problem) {
  const auto same_values = [](const Knob& a, const Knob& b) {
    return a.name == b.name && a.values == b.values;
  };
  if (!std::ranges::equal(problem.space.knobs(), study.knobs, same_values)) {
    refuse(study, "resumed", "its knobs are not those that this release has for the task");
  }
}

// Where the knobs that `text` leaves out come from: the first start with its algorithm and its fusion. Where
// it names neither, it means their first values.
Config start_for(const measure::Problem& problem, const std::string& text) {
  const std::vector<Knob>& knobs = problem.space.knobs();
  std::vector<Config> starts = problem.prior.seed_configs;
  for (std::size_t knob = 0; problem.prior.estimate_s && knob < knobs.size(); ++knob) {
    if (knobs[knob].name != schedule::algorithm_knob && knobs[knob].name != schedule::fuse_knob) {
      break;
    }
    std::uint32_t wanted = 0;
    for (const std::string& setting : split(text, ',')) {
      if (const std::vector<std::string> sides = split(setting, '=');
          sides.size() == 2 && trim(sides[0]) == knobs[knob].name) {
        wanted = find_value(knobs[knob], trim(sides[1])).value_or(0);
      }
    }
    const auto differs = [&](const Config& start) { return start[knob] != wanted; };
    if (!std::ranges::all_of(starts, differs)) {
      std::erase_if(starts, differs);
    }
  }
  return starts.front();
}

// Empty unless every config moves the same, as far as the default's neighbours and some draws can tell.
std::optional<double> fixed_bytes(const SourceKernel& kernel) {
  if (!kernel.bytes) {
    return std::nullopt;
  }
  std::vector<Config> configs = kernel.space.neighbours(kernel.usual);
  Random random(1);
  std::generate_n(std::back_inserter(configs), 64,
                  [&] { return kernel.space.sample(random).value_or(kernel.usual); });
  try {
    const double bytes = kernel.bytes(kernel.usual);
    return std::ranges::all_of(configs, [&](const Config& config) { return kernel.bytes(config) == bytes; })
               ? std::optional(bytes)
               : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

store::Study measured_study(const StudyPlan& plan, const measure::DeviceInfo& info, const Space& space) {
  store::Study study;
  study.created_unix_s = now_unix_s();
  study.task = plan.task.text;
  study.title = plan.task.title;
  study.accuracy = plan.accuracy;
  study.device_model = info.model;
  study.target = info.target;
  study.generator = measure::generator_version(plan.task, info.target);
  study.toolchain = measure::toolchain_of(plan.task, info);
  study.fingerprint = plan.task.fingerprint();
  study.knobs = space.knobs();
  study.space_size = space.size();
  return study;
}

store::Study new_study(const StudyPlan& plan, const measure::DeviceInfo& info, const Space& space) {
  return plan.task.visit(
      [&](const tensor::Program& program) {
        // With more work than this for each byte, memory is no limit worth showing.
        constexpr double max_flops_per_byte = 8;
        store::Study study = measured_study(plan, info, space);
        if (program.flops() > 0) {
          study.flops = program.flops();
        }
        if (program.flops() < max_flops_per_byte * program.min_bytes()) {
          study.bytes = program.min_bytes();
        }
        return study;
      },
      [&](const SourceKernel& kernel) {
        store::Study study = measured_study(plan, info, space);
        study.flops = kernel.flops;
        study.bytes = fixed_bytes(kernel);
        study.kernel = kernel.call.name;
        return study;
      },
      [](const Recording& recording) { return recorded_study(recording); });
}

// Adds to the task's own prior what else the study may know before its first trial.
measure::Problem informed(store::Library& library, const store::Study& study, measure::Problem problem) {
  if (study.transfer && study.model.empty() && study.strategy != single_config &&
      study.strategy != remeasuring && (study.recorded || study.kind() == store::Kind::generated) &&
      study.objective == "time") {
    add_transfer(library, study, problem);
  }
  return problem;
}

store::Study resume_range(store::Library& library, const store::Study& before, const store::Budget& more,
                          const Hooks& hooks, double began_s) {
  const measure::DeviceInfo info = known_device(before, parse_task_text(before.task), "resumed");
  store::Study budgeted = before;
  budgeted.trials = range_report_of(library, before.id).size_trials;
  library.claim(before.id);
  store::Study study = library.study(before.id);
  study.budget = extended(budgeted, more);
  study.state = store::State::running;
  study.message.clear();
  return run_range_loop(library, {.study = study, .device = info, .began_s = began_s}, hooks);
}

} // namespace

void check_budget(const store::Budget& budget) {
  require(budget.trials.value_or(1) > 0, "the trial budget must be at least 1");
  require(is_positive(budget.time_s.value_or(1)), "the time budget must be above 0 seconds");
  require(budget.early_stop.value_or(1) > 0, "the early stop must be at least 1 trial");
}

measure::DeviceInfo device_of(const StudyPlan& plan) {
  if (!plan.task.recording()) {
    measure::DeviceInfo info = measure::find_device(plan.device, plan.threads);
    info.target = plan.target.value_or(info.target);
    info.target.accuracy = accuracy_named(plan.accuracy);
    return info;
  }
  measure::DeviceInfo info = measure::replay_info(*plan.task.recording());
  info.name = plan.device;
  if (plan.device != measure::replay_name && !info.is_remote()) {
    throw InputError(fmt::format("a recorded space runs on the device replay, not on '{}'", plan.device));
  }
  return info;
}

measure::Problem problem_of(const StudyPlan& plan) {
  const measure::DeviceInfo info = device_of(plan);
  measure::check_fits(plan.task, info);
  return measure::make_problem(plan.task, info.target);
}

measure::Problem problem_of(const store::Study& study) {
  measure::Problem problem = measure::make_problem(plan_of(study).task, study.target);
  check_knobs(study, problem);
  return problem;
}

Config parse_config(const measure::Problem& problem, const std::string& text) {
  const Space& space = problem.space;
  if (!problem.prior.seed_configs.empty()) {
    return space.parse(text, start_for(problem, text));
  }
  // With no model to choose, the knobs that are left out come from the first config that has the others.
  const Narrowing given = [&] {
    try {
      return parse_narrowing(space.knobs(), split(text, ','));
    } catch (const InputError&) {
      return Narrowing(); // Space::parse reports it, in the words of --config.
    }
  }();
  return space.parse(text, space.narrowed(given).walk(std::nullopt).config.value_or(Config()));
}

void check_plan(const StudyPlan& plan) {
  check_range_plan(plan);
  const measure::Problem problem = problem_of(plan);
  static_cast<void>(single(problem, plan.config));
  static_cast<void>(checked_narrowing(problem.space, plan.only, {}));
  static_cast<void>(Objective(plan.objective, plan.task, problem.space.knobs(), device_of(plan)));
}

void narrow(store::Library& library, store::StudyId id, const std::vector<std::string>& terms) {
  const store::Study study = library.study(id);
  require(study.strategy != whole_import,
          "an import holds every config already, so it has no search to narrow");
  library.set_narrowing(id, checked_narrowing(problem_of(study).space, terms, study.narrowing));
}

store::Study tune(store::Library& library, const StudyPlan& plan, const Hooks& hooks) {
  const double began_s = now_s();
  check_budget(plan.budget);
  check_timing(plan.timing);
  check_range_plan(plan);
  require(plan.jobs >= 0, "the count of parallel builds cannot be negative");
  const search::StrategyEntry& entry = search::find_strategy(plan.strategy);
  entry.check(plan.options);
  const measure::DeviceInfo info = device_of(plan);
  const measure::Problem problem = problem_of(plan);
  const std::optional<Config> only = single(problem, plan.config);
  require(!plan.task.recording() || plan.objective == "time",
          "a recorded space has only times, so it takes no --objective");
  require(!plan.task.recording() || !plan.counters,
          "a recorded space has only times, so it takes no --counters");
  const Objective objective(plan.objective, plan.task, problem.space.knobs(), info);

  store::Study study = new_study(plan, info, problem.space);
  study.device = info.name;
  study.strategy = only ? single_config : plan.entrants.empty() ? entry.name : remeasuring;
  study.options = only ? search::OptionValues() : plan.options;
  study.transfer = plan.transfer;
  study.parent = plan.parent;
  study.objective = plan.objective;
  require(plan.model != "", "the model's path is empty");
  study.model = plan.model ? std::filesystem::absolute(*plan.model).lexically_normal().string() : "";
  study.narrowing = checked_narrowing(problem.space, plan.only, {});
  study.seed = plan.seed ? *plan.seed : std::random_device()();
  study.jobs = plan.jobs;
  study.timing = plan.timing;
  study.budget = only                    ? store::Budget{.trials = 1}
                 : is_empty(plan.budget) ? default_budget(study)
                                         : plan.budget;

  std::vector<Config> entrants;
  for (const std::string& text : plan.entrants) {
    entrants.push_back(parse_config(problem, text));
    study.budget = {.trials = std::ssize(entrants)};
  }
  for (const std::string& text : plan.first_configs) {
    entrants.push_back(parse_config(problem, text));
  }

  Proposer proposer(informed(library, study, problem), study);
  if (study.is_range()) {
    describe_range(study, plan.task);
    study.id = library.create(study);
    return run_range_loop(
        library,
        {.study = study,
         .device = info,
         .began_s = began_s,
         .configs = only ? std::vector{to_string(problem.space.knobs(), *only)} : plan.first_configs,
         .tunes = !only},
        hooks);
  }
  const auto device = open_device(study, plan, info, objective, hooks);
  study.id =
      library.create(study, plan.task.kernel() ? plan.task.kernel()->sources : std::vector<SourceFile>());
  for (const Config& config : entrants) {
    library.enqueue(study.id, config);
  }
  return run_loop(library, {.study = study, .began_s = began_s, .only = only, .objective = objective},
                  *device, proposer, hooks);
}

store::Study resume(store::Library& library, store::StudyId id, const store::Budget& more, const Hooks& hooks,
                    const std::optional<std::string>& config) {
  const double began_s = now_s();
  check_budget(more);
  const store::Study before = library.study(id);
  if (before.is_network()) {
    throw InputError(fmt::format("study {} is a network, which takes no --config", id));
  }
  if (before.is_range() && config) {
    throw InputError(fmt::format("study {} has a range of sizes, so it takes no more single configs", id));
  }
  if (before.kind() == store::Kind::log) {
    throw InputError(fmt::format(
        "study {} is an imported log, so it has no search to go on with{}", id,
        before.workload.empty() ? "" : "; to tune its task here, run: ridgeline tune " + before.workload));
  }
  if (before.strategy == whole_import) {
    throw InputError(fmt::format("study {} holds every config of its file already; to search that file, run: "
                                 "ridgeline tune {}",
                                 id, before.task));
  }
  if (has_other_generator(before)) {
    StudyPlan successor = successor_plan(library, before);
    successor.budget = more;
    if (config) {
      successor.config = config;
      successor.first_configs.clear();
    }
    return tune(library, successor, hooks);
  }
  if (before.is_range()) {
    return resume_range(library, before, more, hooks, began_s);
  }
  StudyPlan plan = plan_of(before);
  const measure::DeviceInfo info =
      before.recorded ? measure::DeviceInfo() : known_device(before, plan.task, "resumed");
  plan.counters = read_counters(library, before) && !measure::why_no_counters(info);
  const Objective objective(before.objective, plan.task, before.knobs, info);
  measure::check_fits(plan.task, info);
  const measure::Problem problem = measure::make_problem(plan.task, info.target);
  check_knobs(before, problem);
  const std::optional<Config> only = single(problem, config);
  if (only && has_measured(library, id, *only)) {
    return before;
  }
  Proposer proposer(informed(library, before, problem), before);
  const auto device = open_device(before, plan, info, objective, hooks);

  library.claim(id);
  // Read again, since another process may have added to it before the claim.
  store::Study study = library.study(id);
  study.state = before.state;
  if (!only) {
    study.budget = extended(study, more);
  } else if (study.budget.trials) {
    study.budget.trials = std::max(*study.budget.trials, study.trials + 1);
  }
  study.state = store::State::running;
  study.message.clear();
  return run_loop(library, {.study = study, .began_s = began_s, .only = only, .objective = objective},
                  *device, proposer, hooks);
}

} // namespace ridgeline::study
