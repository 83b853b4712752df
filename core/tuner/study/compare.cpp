#include "core/tuner/study/compare.h"

#include "core/base/error.h"
#include "core/base/units.h"
#include "core/device/measure/problem.h"
#include "core/device/measure/replay.h"
#include "core/tuner/search/strategies.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <ctime>
#include <mutex>
#include <numeric>
#include <span>
#include <thread>
#include <unordered_map>

namespace ridgeline::study {
namespace {

constexpr std::int64_t max_trials_in_all = 20'000'000;

double thread_time_s() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

// A recording, ready for any number of runs at once.
struct Course {
  explicit Course(const Recording& recording)
      : problem(measure::replay_problem(recording)), optimum_s(recording.best()->time_s) {
    for (const Trial& trial : recording.trials) {
      trials[trial.config] = &trial;
    }
  }

  measure::Problem problem;
  double optimum_s;
  std::unordered_map<Config, const Trial*, ConfigHash> trials;
};

struct SeedRun {
  std::vector<double> shares;
  double choose_s = 0;
  double late_choose_s = 0;
};

SeedRun run_once(const Course& course, const Contender& contender, std::uint64_t seed, std::size_t budget,
                 const std::stop_token& stop) {
  const auto strategy = search::find_strategy(contender.strategy)
                            .make(course.problem.space, course.problem.prior, seed, contender.options);
  const std::size_t trials = std::min(budget, course.trials.size());
  const std::size_t late = trials * 3 / 4;
  SeedRun run;
  double share = 0;
  const double start_s = thread_time_s();
  double late_s = start_s;
  while (run.shares.size() < trials && !stop.stop_requested()) {
    late_s = run.shares.size() == late ? thread_time_s() : late_s;
    const std::vector<Config> configs = strategy->propose(1);
    if (configs.empty()) {
      break;
    }
    const Trial& trial = *course.trials.at(configs.front());
    strategy->observe(trial);
    share = std::max(share, trial.status == Status::ok ? course.optimum_s / trial.time_s : 0);
    run.shares.push_back(share);
  }
  const double end_s = thread_time_s();
  run.choose_s = (end_s - start_s) / static_cast<double>(trials);
  run.late_choose_s = (end_s - late_s) / static_cast<double>(trials - late);
  run.shares.resize(budget, share);
  return run;
}

double quantile(const std::vector<double>& sorted, double share) {
  const double place = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                   place - static_cast<double>(below));
}

ShareCurve curve_of(const ComparePlan& plan,
                    const std::function<double(int seed, std::size_t trial)>& share) {
  ShareCurve curve;
  std::vector<double> shares(plan.seeds);
  for (std::int64_t trial = 0; trial < plan.trials; ++trial) {
    for (int seed = 0; seed < plan.seeds; ++seed) {
      shares[seed] = share(seed, trial);
    }
    std::ranges::sort(shares);
    curve.mean.push_back(std::accumulate(shares.begin(), shares.end(), 0.0) / plan.seeds);
    curve.low.push_back(quantile(shares, 0.25));
    curve.high.push_back(quantile(shares, 0.75));
  }
  return curve;
}

// `runs` has all the seeds of one space, and then of the next.
Standing standing_of(const ComparePlan& plan, const Contender& contender, std::span<const SeedRun> runs) {
  Standing standing{.contender = contender};
  const std::size_t spaces = plan.spaces.size();
  for (std::size_t space = 0; space < spaces; ++space) {
    standing.by_space.push_back(curve_of(
        plan, [&](int seed, std::size_t trial) { return runs[space * plan.seeds + seed].shares[trial]; }));
  }
  standing.overall = curve_of(plan, [&](int seed, std::size_t trial) {
    double sum = 0;
    for (std::size_t space = 0; space < spaces; ++space) {
      sum += runs[space * plan.seeds + seed].shares[trial];
    }
    return sum / static_cast<double>(spaces);
  });
  for (const SeedRun& run : runs) {
    standing.choose_s += run.choose_s / static_cast<double>(runs.size());
    standing.late_choose_s += run.late_choose_s / static_cast<double>(runs.size());
  }
  return standing;
}

std::vector<Course> checked_courses(const ComparePlan& plan) {
  if (plan.spaces.empty() || plan.contenders.empty() || plan.seeds < 1 || plan.trials < 1) {
    throw InputError("a comparison needs at least one recorded space, strategy, seed and trial");
  }
  if (static_cast<double>(plan.spaces.size() * plan.contenders.size()) * plan.seeds *
          static_cast<double>(plan.trials) >
      max_trials_in_all) {
    throw InputError(fmt::format("a comparison can have {} trials in all; ask for fewer seeds or trials",
                                 format_count(max_trials_in_all)));
  }
  std::vector<Course> courses;
  for (const auto& recording : plan.spaces) {
    if (recording->best() == nullptr) {
      throw InputError(
          fmt::format("every config in {} failed, so it has no optimum", recording->path.string()));
    }
    courses.emplace_back(*recording);
  }
  for (const Contender& contender : plan.contenders) {
    const measure::Problem& problem = courses.front().problem;
    static_cast<void>(
        search::find_strategy(contender.strategy).make(problem.space, problem.prior, 0, contender.options));
  }
  return courses;
}

} // namespace

std::string Contender::label() const {
  std::string text = strategy;
  for (const auto& [name, value] : options) {
    text += fmt::format(":{}={}", name, value);
  }
  return text;
}

std::vector<Standing> compare(const ComparePlan& plan, const CompareHooks& hooks) {
  const std::vector<Course> courses = checked_courses(plan);
  const std::size_t each = courses.size() * plan.seeds;
  std::vector<SeedRun> runs(plan.contenders.size() * each);
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;
  std::size_t done = 0;
  std::exception_ptr failure;
  const auto work = [&] {
    try {
      for (std::size_t i = next++; i < runs.size() && !hooks.stop.stop_requested(); i = next++) {
        runs[i] = run_once(courses[i % each / plan.seeds], plan.contenders[i / each],
                           plan.first_seed + i % plan.seeds, plan.trials, hooks.stop);
        const std::scoped_lock lock(mutex);
        if (hooks.progress) {
          hooks.progress(++done, runs.size());
        }
      }
    } catch (...) {
      const std::scoped_lock lock(mutex);
      failure = std::current_exception();
      next = runs.size();
    }
  };
  {
    const std::size_t threads = plan.threads > 0 ? plan.threads : measure::cpu_device().cores;
    std::vector<std::jthread> helpers;
    while (helpers.size() + 1 < std::min(threads, runs.size())) {
      helpers.emplace_back(work);
    }
    work();
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
  std::vector<Standing> standings;
  for (std::size_t i = 0; i < plan.contenders.size() && !hooks.stop.stop_requested(); ++i) {
    standings.push_back(standing_of(plan, plan.contenders[i], std::span(runs).subspan(i * each, each)));
  }
  return hooks.stop.stop_requested() ? std::vector<Standing>() : standings;
}

} // namespace ridgeline::study
