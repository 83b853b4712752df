#include "core/study/study.h"

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/search/strategies.h"
#include "core/study/loop.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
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

void check_budget(const store::Budget& budget) {
  require(budget.trials.value_or(1) > 0, "the trial budget must be at least 1");
  require(is_positive(budget.time_s.value_or(1)), "the time budget must be above 0 seconds");
  require(budget.early_stop.value_or(1) > 0, "the early stop must be at least 1 trial");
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

// The limits that a study has not reached yet.
store::Budget unspent(const store::Study& study) {
  store::Budget left = study.budget;
  const bool spent = study.state == store::State::done || (left.trials && study.trials >= *left.trials) ||
                     (left.time_s && study.wall_s >= *left.time_s);
  return spent || is_empty(left) ? store::Budget{.time_s = study.wall_s + default_time_s} : left;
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

std::optional<Config> parse_config(const measure::Problem& problem, const std::optional<std::string>& text) {
  return text ? std::optional(problem.space.parse(*text, problem.prior.starts.front())) : std::nullopt;
}

std::unique_ptr<search::Strategy> make_strategy(const store::Study& study, const measure::Problem& problem) {
  const search::StrategyEntry& entry =
      study.strategy == single_config ? search::strategies().front() : search::find_strategy(study.strategy);
  return entry.make(problem.space, problem.prior, study.seed);
}

std::unique_ptr<measure::Device> open_device(const store::Study& study, const Task& task,
                                             const measure::DeviceInfo& info, const Hooks& hooks) {
  const measure::DeviceOptions options{.timing = study.timing, .jobs = study.jobs, .seed = study.seed};
  return hooks.open_device ? hooks.open_device(task, info, options)
                           : measure::open_device(task, info, options);
}

[[noreturn]] void refuse_to_resume(const store::Study& study, const std::string& cause) {
  throw InputError(
      fmt::format("study {} cannot be resumed: {}. It can still be shown and exported; to go on, "
                  "run: ridgeline tune {}",
                  study.id, cause, study.task));
}

// The device as the study knew it.
measure::DeviceInfo device_of(const store::Study& study) {
  if (study.recorded) {
    refuse_to_resume(study, "its times were recorded elsewhere");
  }
  if (study.generator != measure::generator_version()) {
    refuse_to_resume(study, fmt::format("it was made by code generator {}, and this is {}", study.generator,
                                        measure::generator_version()));
  }
  measure::DeviceInfo info = measure::find_device(study.device, 0);
  if (info.model != study.device_model) {
    refuse_to_resume(study,
                     fmt::format("it was measured on {}, and this is {}", study.device_model, info.model));
  }
  if (info.cores < study.target.threads) {
    refuse_to_resume(
        study, fmt::format("it uses {} threads, and only {} can run here", study.target.threads, info.cores));
  }
  if (info.target.vector_bytes() < study.target.vector_bytes()) {
    refuse_to_resume(study,
                     fmt::format("it needs {}, and this device has {}", study.target.isa, info.target.isa));
  }
  info.target = study.target;
  return info;
}

bool has_measured(store::Library& library, store::StudyId id, const Config& config) {
  bool found = false;
  library.for_each_trial(id, [&](const Trial& trial) { found = found || trial.config == config; });
  return found;
}

} // namespace

store::Study tune(store::Library& library, const Plan& plan, const Hooks& hooks) {
  const double began_s = now_s();
  check_budget(plan.budget);
  check_timing(plan.timing);
  require(plan.jobs >= 0, "the count of parallel builds cannot be negative");
  const search::StrategyEntry& entry = search::find_strategy(plan.strategy);
  const measure::DeviceInfo info = measure::find_device(plan.device, plan.threads);
  measure::check_fits(plan.task, info);
  const measure::Problem problem = measure::make_problem(plan.task, info.target);
  const std::optional<Config> only = parse_config(problem, plan.config);

  store::Study study;
  study.created_unix_s =
      std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
  study.task = plan.task.text;
  study.title = plan.task.title;
  if (const double flops = plan.task.program.flops(); flops > 0) {
    study.flops = flops;
  }
  study.device = info.name;
  study.device_model = info.model;
  study.target = info.target;
  study.generator = measure::generator_version();
  study.knobs = problem.space.knobs();
  study.space_size = problem.space.size();
  study.strategy = only ? single_config : entry.name;
  study.seed = plan.seed ? *plan.seed : std::random_device()();
  study.jobs = plan.jobs;
  study.timing = plan.timing;
  study.budget = only                    ? store::Budget{.trials = 1}
                 : is_empty(plan.budget) ? store::Budget{.time_s = default_time_s}
                                         : plan.budget;

  const auto strategy = make_strategy(study, problem);
  const auto device = open_device(study, plan.task, info, hooks);
  study.id = library.create(study);
  return run_loop(library, {.study = study, .began_s = began_s, .only = only}, *device, *strategy, hooks);
}

store::Study resume(store::Library& library, store::StudyId id, const store::Budget& more, const Hooks& hooks,
                    const std::optional<std::string>& config) {
  const double began_s = now_s();
  check_budget(more);
  const store::Study before = library.study(id);
  const measure::DeviceInfo info = device_of(before);
  const Task task = parse_task_text(before.task);
  measure::check_fits(task, info);
  const measure::Problem problem = measure::make_problem(task, info.target);
  const auto same_values = [](const Knob& a, const Knob& b) {
    return a.name == b.name && a.values == b.values;
  };
  if (!std::ranges::equal(problem.space.knobs(), before.knobs, same_values)) {
    refuse_to_resume(before, "its knobs are not those that this release has for the task");
  }
  const std::optional<Config> only = parse_config(problem, config);
  if (only && has_measured(library, id, *only)) {
    return before;
  }
  const auto strategy = make_strategy(before, problem);
  const auto device = open_device(before, task, info, hooks);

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
  return run_loop(library, {.study = study, .began_s = began_s, .only = only}, *device, *strategy, hooks);
}

} // namespace ridgeline::study
