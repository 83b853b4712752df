#include "core/tuner/study/loop/task_loop.h"

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tuner/study/loop/failure_watch.h"
#include "core/tuner/study/loop/scoreboard.h"
#include "core/tuner/study/loop/tuning_loop.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::study {
namespace {

using store::State;

constexpr double race_share = 0.06;
// Slow kernels need more: so much for all the contenders, and so much for the first alone.
constexpr double full_race_share = 0.15;
constexpr double max_race_share = 0.5;
constexpr double longest_race_s = 10; // Unless the device needs more.
constexpr double unhurried_race_s = 0.3;

class TaskLoop final : public TuningLoop {
public:
  TaskLoop(store::Library& library, Run run, measure::Device& device, Proposer& proposer, const Hooks& hooks)
      : TuningLoop(library, std::move(run.study), run.began_s, hooks.stop), device_(device),
        proposer_(proposer), hooks_(hooks), only_(std::move(run.only)), objective_(std::move(run.objective)),
        trials_before_(study_.trials), last_gain_(study_.trials) {}

private:
  Ending tune() override {
    save();
    if (hooks_.started) {
      hooks_.started(study_);
    }
    replay();
    Ending ending = start() ? search() : is_asked_to_stop() ? Ending::stopped() : Ending::out_of_time();
    race(ending.state == State::stopped);
    // Budget that was added during the race is still spent.
    while (ending.state == State::done && begun_ && !only_ && take_budget(library_.steering(study_.id))) {
      ending = search();
      race(ending.state == State::stopped);
    }
    return ending.state == State::done && !study_.best ? Ending{State::failed, explain_no_result()} : ending;
  }

  void replay() {
    library_.for_each_trial(study_.id, [&](const Trial& trial) {
      proposer_.observe(trial);
      scores_.recall(trial);
      if (study_.best && study_.best->trial == trial.number) {
        adopted_ = trial;
      }
    });
  }

  // The time that this run may take.
  [[nodiscard]] std::optional<double> allowance_s() const {
    const auto& total_s = study_.budget.time_s;
    return total_s && !only_ ? std::optional(std::max(0.0, *total_s - spent_before_s_)) : std::nullopt;
  }

  [[nodiscard]] double race_time_s(double run_s) const {
    const auto cost_s = [&](std::size_t entrants) {
      return leaders_.empty() ? 0 : device_.race_cost_s(entrants, leaders_.fastest().time_s);
    };
    const double full_s = cost_s(entrants().size());
    return std::max({std::min(race_share * run_s, longest_race_s), cost_s(1),
                     allowance_s() ? std::min(full_s, full_race_share * *allowance_s()) : full_s});
  }

  // When the search must end to leave time for the race.
  [[nodiscard]] std::optional<double> deadline_s() const {
    const auto run_s = allowance_s();
    if (!run_s) {
      return std::nullopt;
    }
    return clock_at(spent_before_s_ + *run_s) - std::min(race_time_s(*run_s), max_race_share * *run_s);
  }

  // A study's first trial has no deadline, so that even a very short budget gives a result.
  [[nodiscard]] measure::Limit limit() const {
    return {.stop = hooks_.stop,
            .deadline_s = study_.trials == 0 ? std::nullopt : deadline_s(),
            .is_called_off = [this] { return is_asked_to_stop(); },
            .hurry_s = deadline_s()};
  }

  bool start() {
    const std::optional<std::string> check = device_.start(allowance_s(), limit());
    if (!check) {
      return false;
    }
    begun_ = true;
    study_.check = *check;
    // A resumed study keeps its lines, since its new times are scaled to its old ones.
    if (const Baseline& known = study_.baseline;
        !known.vendor_time_s && (!known.peak_gflops || !known.vendor.empty())) {
      const auto run_s = allowance_s();
      study_.baseline = device_.baseline(
          {.stop = hooks_.stop, .deadline_s = run_s ? std::optional(now_s() + *run_s / 3) : std::nullopt});
    }
    if (adopted_) {
      device_.adopt(*adopted_, limit());
    }
    save();
    return true;
  }

  [[nodiscard]] std::optional<Ending> reason_to_end() const override {
    const store::Budget& budget = study_.budget;
    if (study_.ok == 0 && !study_.recorded && failures_.hopeless()) {
      return Ending{State::failed, failures_.describe()};
    }
    if (only_) {
      return study_.trials > trials_before_ ? std::optional(Ending{State::done, "the config is measured"})
                                            : std::nullopt;
    }
    if (budget.trials && study_.trials >= *budget.trials) {
      return Ending::out_of_trials();
    }
    if (budget.early_stop && study_.trials - last_gain_ >= *budget.early_stop) {
      return Ending{State::done, fmt::format("no new best in {} trials", *budget.early_stop)};
    }
    const auto end_s = limit().deadline_s;
    return end_s && now_s() >= *end_s ? std::optional(Ending::out_of_time()) : std::nullopt;
  }

  void take_narrowing(const store::Steering& steering) {
    if (steering.narrowing != proposer_.narrowing()) {
      study_.narrowing = steering.narrowing;
      proposer_.narrow(steering.narrowing);
      library_.for_each_trial(study_.id,
                              [&](const Trial& trial) { proposer_.observe(scores_.unscaled(trial)); });
    }
  }

  [[nodiscard]] Ending used_up() const {
    if (study_.narrowing.empty()) {
      return {State::done, "every config is measured"};
    }
    return {State::done, fmt::format("no untried config is left with {}; widen that and resume",
                                     join(terms_of(study_.knobs, study_.narrowing), " "))};
  }

  [[nodiscard]] bool has_work_under_way() const override { return !pending_.empty(); }

  std::optional<Ending> step(const store::Steering& steering) override {
    if (steering.request == store::Request::run) {
      take_narrowing(steering);
      submit(steering.queue);
    }
    if (pending_.empty()) {
      return used_up();
    }
    const measure::Limit until = limit();
    if (std::optional<measure::Outcome> outcome = device_.collect(until)) {
      record(*outcome);
      return std::nullopt;
    }
    if (is_asked_to_stop()) {
      return Ending::stopped();
    }
    if (!until.deadline_s) {
      throw InternalError("the device lost a config");
    }
    pending_.clear();
    return Ending::out_of_time();
  }

  // At the end of a trial budget, idle workers take spare configs, so that the study does not wait for its
  // slowest trials. That would change which configs a seed or a list stands for, and in a run of less than
  // two trials a worker it would drop the strategy's first choices.
  [[nodiscard]] std::size_t room_in_budget(std::int64_t budget) const {
    const auto workers = static_cast<std::int64_t>(device_.workers());
    const bool has_spares =
        proposer_.learns() && study_.strategy != remeasuring && budget - trials_before_ >= 2 * workers;
    const std::int64_t at_once = std::max(budget - study_.trials, has_spares ? workers : 0);
    return std::max<std::int64_t>(at_once - std::ssize(pending_), 0);
  }

  void submit(const std::vector<Config>& queue) {
    std::size_t count = device_.capacity();
    if (study_.budget.trials) {
      count = std::min(count, room_in_budget(*study_.budget.trials));
    }
    if (count == 0 || (only_ && !pending_.empty())) {
      return;
    }
    if (only_) {
      send(*only_, 0);
      return;
    }
    for (const Config& config : queue) {
      if (count == 0 || pending_.contains(config)) {
        continue;
      }
      if (proposer_.whole_space().valid(config) && !has_measured(library_, study_.id, config)) {
        count -= send(config, 0);
      } else {
        library_.dequeue(study_.id, config);
      }
    }
    while (count > 0) {
      const double start_s = now_s();
      const std::vector<Config> configs = proposer_.propose(count);
      const double propose_s = now_s() - start_s;
      if (configs.empty()) {
        break;
      }
      for (const Config& config : configs) {
        count -= send(config, propose_s / static_cast<double>(configs.size()));
      }
    }
  }

  // Gives how many were sent. A strategy may propose a pending config that was queued, or that was proposed
  // by a model or before the narrowing changed.
  std::size_t send(const Config& config, double propose_s) {
    if (!pending_.try_emplace(config, propose_s).second) {
      return 0;
    }
    device_.submit(config);
    return 1;
  }

  void record(measure::Outcome& outcome) {
    Trial& trial = outcome.trial;
    trial.number = study_.trials + 1;
    trial.phases.propose_s = pending_[trial.config];
    pending_.erase(trial.config);
    trial.wall_s = wall_s();
    if (scores_.add(outcome)) {
      last_gain_ = trial.number;
    }
    searched_ = true;
    failures_.add(trial);
    proposer_.observe(scores_.unscaled(trial));
    if (hooks_.trial) {
      hooks_.trial(study_, trial);
    }
  }

  [[nodiscard]] std::vector<store::Best> entrants() const {
    std::vector<store::Best> entrants = leaders_.contenders();
    // An earlier race's winner defends its place, even if its own trial was not among the fastest.
    if (study_.best && study_.objective == "time" &&
        std::ranges::count(entrants, study_.best->trial, &store::Best::trial) == 0) {
      entrants.insert(entrants.begin(), *study_.best);
    }
    // A network compares its layers' runners-up itself, as parts of the whole.
    entrants.resize(study_.parent ? std::min<std::size_t>(entrants.size(), 1) : entrants.size());
    return entrants;
  }

  void race(bool brief) {
    // A recorded time is all there is to know.
    if (!searched_ || study_.recorded) {
      return;
    }
    if (!pending_.empty()) {
      device_.collect({.deadline_s = 0}); // A limit that has passed cancels them.
      pending_.clear();
    }
    double time_s =
        brief ? race_time_s(0) : std::max(race_time_s(wall_s() - spent_before_s_), unhurried_race_s);
    if (const auto run_s = allowance_s()) {
      time_s = std::clamp(spent_before_s_ + *run_s - wall_s(), 0.0, time_s);
    }
    bool alone = false;
    while (!leaders_.empty() && !hooks_.stop.stop_requested()) {
      std::vector<store::Best> field = entrants();
      field.resize(alone ? 1 : field.size());
      std::vector<Config> configs(field.size());
      std::ranges::transform(field, configs.begin(), &store::Best::config);
      const measure::Race result = device_.race(configs, time_s, hooks_.stop);
      scores_.disqualify(result.wrong, Status::wrong_answer);
      if (!result.results.empty()) {
        scores_.crown(field, result);
        return;
      }
      has_lost_finalists_ = true;
      // If none fails by itself, they cannot share a runner, and the first goes on alone.
      alone = (result.wrong.empty() && !drop_guilty(configs)) || alone;
      time_s = 0;
    }
  }

  // A crash ends the race for all, so each runs by itself to show whose it was.
  bool drop_guilty(const std::vector<Config>& suspects) {
    bool found = false;
    for (const Config& config : suspects) {
      const bool failed = suspects.size() == 1 || device_.race({config}, 0, hooks_.stop).results.empty();
      if (hooks_.stop.stop_requested()) {
        break;
      }
      if (failed) {
        found = true;
        scores_.disqualify({{config, "it failed when it was timed again in the final race"}},
                           Status::run_error);
      }
    }
    return found;
  }

  [[nodiscard]] std::string explain_no_result() const {
    if (has_lost_finalists_) {
      return "the fastest configs all failed when they were timed again";
    }
    return searched_ ? failures_.describe() : "no trial was ok";
  }

  measure::Device& device_;
  Proposer& proposer_;
  const Hooks& hooks_;
  const std::optional<Config> only_;
  const Objective objective_;
  const std::int64_t trials_before_;
  std::int64_t last_gain_; // The trial from which early stop counts.
  bool begun_ = false;     // The device has started.
  bool has_lost_finalists_ = false;
  bool searched_ = false;            // This run has added a trial.
  std::map<Config, double> pending_; // Submitted configs, each with the time it took to propose.
  std::optional<Trial> adopted_;
  Scoreboard scores_{library_, study_, objective_};
  const Leaders& leaders_ = scores_.leaders();
  FailureWatch failures_;
};

} // namespace

store::Study run_loop(store::Library& library, Run run, measure::Device& device, Proposer& proposer,
                      const Hooks& hooks) {
  return TaskLoop(library, std::move(run), device, proposer, hooks).run();
}

bool has_measured(store::Library& library, store::StudyId id, const Config& config) {
  bool found = false;
  library.for_each_trial(id, [&](const Trial& trial) { found = found || trial.config == config; });
  return found;
}

} // namespace ridgeline::study
