#include "core/tuner/study/builds.h"

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/device/measure/compile_only.h"
#include "core/device/measure/problem.h"
#include "core/tuner/search/strategies.h"

#include <algorithm>
#include <deque>

namespace ridgeline::study {

Builds build_only(const StudyPlan& plan, const std::stop_token& stop) {
  if (plan.task.recording()) {
    throw InputError("a recorded space has no kernel to compile");
  }
  const double start_s = now_s();
  const measure::DeviceInfo device = device_of(plan);
  const measure::Problem problem = problem_of(plan);
  const Space space = problem.space.narrowed(parse_narrowing(problem.space.knobs(), plan.only));
  if (!plan.only.empty() && !space.is_inhabited()) {
    throw InputError("--only: no valid config was found");
  }
  std::deque<Config> first;
  for (const Config& start : problem.prior.seed_configs) {
    if (const std::optional<Config> moved = space.repair(start)) {
      first.push_back(*moved);
    }
  }
  if (plan.config) {
    first = {parse_config(problem, *plan.config)};
  }
  const Prior none;
  const auto rest = search::find_strategy("random").make(space, none, plan.seed.value_or(0), {});
  const std::int64_t maximum = plan.config ? 1 : plan.budget.trials.value_or(INT64_MAX);

  std::map<Config, std::int64_t> numbers;
  const auto next = [&]() -> std::optional<Config> {
    while (std::ssize(numbers) < maximum) {
      if (first.empty()) {
        std::ranges::copy(rest->propose(1), std::back_inserter(first));
      }
      if (first.empty()) {
        break;
      }
      const Config config = first.front();
      first.pop_front();
      if (numbers.try_emplace(config, std::ssize(numbers) + 1).second) {
        return config;
      }
    }
    return std::nullopt;
  };
  Builds builds{device.name, space.knobs()};
  measure::compile_only(
      plan.task, device, {.timing = plan.timing, .jobs = plan.jobs}, next,
      [&](Trial trial) {
        trial.number = numbers.at(trial.config);
        builds.trials.push_back(std::move(trial));
      },
      {stop, plan.budget.time_s ? std::optional(start_s + *plan.budget.time_s) : std::nullopt});
  std::ranges::sort(builds.trials, {}, &Trial::number);
  return builds;
}

} // namespace ridgeline::study
