#include "core/study/loop.h"

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/study/failure_watch.h"
#include "core/study/leaders.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

namespace ridgeline::study {
namespace {

using store::State;

constexpr double race_share = 0.06;
constexpr double most_race_share = 1.0 / 3;
constexpr double longest_race_s = 10; // Unless the device needs more.
constexpr double unhurried_race_s = 0.3;
constexpr auto pause_poll = std::chrono::milliseconds(50);

struct Ending {
  State state = State::done;
  std::string message;
};

Ending stopped() {
  return {State::stopped, "stopped on request"};
}

class Loop {
public:
  Loop(store::Library& library, Run run, measure::Device& device, search::Strategy& strategy,
       const Hooks& hooks)
      : library_(library), device_(device), strategy_(strategy), hooks_(hooks), study_(std::move(run.study)),
        only_(std::move(run.only)), spent_before_s_(study_.wall_s), trials_before_(study_.trials),
        origin_s_(run.began_s - study_.wall_s), last_gain_(study_.trials) {}

  store::Study run() {
    Ending ending;
    try {
      save();
      if (hooks_.started) {
        hooks_.started(study_);
      }
      replay();
      ending = start() ? search() : hooks_.stop.stop_requested() ? stopped() : out_of_time();
      if (searched_) {
        race(ending.state == State::stopped);
      }
      if (hooks_.stop.stop_requested()) {
        ending = stopped();
      } else if (ending.state == State::done && !study_.best) {
        ending = {State::failed, explain_no_result()};
      }
    } catch (const WorkError& error) {
      ending = {State::failed, error.what()};
    }
    study_.state = ending.state;
    study_.message = ending.message;
    save();
    return study_;
  }

private:
  [[nodiscard]] double wall_s() const { return now_s() - origin_s_; }

  void save() {
    study_.wall_s = wall_s();
    library_.update(study_);
  }

  void replay() {
    library_.for_each_trial(study_.id, [&](const Trial& trial) {
      strategy_.observe(trial);
      leaders_.add(trial);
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
    const double least_s =
        leaders_.empty() ? 0 : device_.race_cost_s(leaders_.contenders().size(), leaders_.fastest().time_s);
    return std::max(std::min(race_share * run_s, longest_race_s), least_s);
  }

  // When the search must end to leave time for the race.
  [[nodiscard]] std::optional<double> deadline_s() const {
    const auto run_s = allowance_s();
    if (!run_s) {
      return std::nullopt;
    }
    return origin_s_ + spent_before_s_ + *run_s - std::min(race_time_s(*run_s), most_race_share * *run_s);
  }

  // A study's first trial has no deadline, so that even a very short budget gives a result.
  [[nodiscard]] measure::Limit limit() const {
    return {.stop = hooks_.stop, .deadline_s = study_.trials == 0 ? std::nullopt : deadline_s()};
  }

  static Ending out_of_time() { return {State::done, "the time budget is spent"}; }

  bool start() {
    const std::optional<std::string> check = device_.start(allowance_s(), limit());
    if (!check) {
      return false;
    }
    study_.check = *check;
    // A resumed study keeps its lines, since its new times are scaled to its old ones.
    if (!study_.baseline.peak_gflops && !study_.baseline.vendor_time_s) {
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

  [[nodiscard]] std::optional<Ending> reason_to_end() const {
    const store::Budget& budget = study_.budget;
    if (hooks_.stop.stop_requested()) {
      return stopped();
    }
    if (study_.ok == 0 && failures_.hopeless()) {
      return Ending{State::failed, failures_.describe()};
    }
    if (only_) {
      return study_.trials > trials_before_ ? std::optional(Ending{State::done, "the config is measured"})
                                            : std::nullopt;
    }
    if (budget.trials && study_.trials >= *budget.trials) {
      return Ending{State::done, "the trial budget is spent"};
    }
    if (budget.early_stop && study_.trials - last_gain_ >= *budget.early_stop) {
      return Ending{State::done, fmt::format("no new best in {} trials", *budget.early_stop)};
    }
    const auto end_s = limit().deadline_s;
    return end_s && now_s() >= *end_s ? std::optional(out_of_time()) : std::nullopt;
  }

  Ending search() {
    while (true) {
      if (const auto ending = reason_to_end()) {
        return *ending;
      }
      const store::Request request = library_.request(study_.id);
      if (request == store::Request::stop) {
        return stopped();
      }
      if (request == store::Request::run) {
        submit();
      } else if (pending_.empty()) {
        pause();
        continue;
      }
      if (pending_.empty()) {
        return {State::done, "every config is measured"};
      }
      const measure::Limit until = limit();
      std::optional<measure::Outcome> outcome = device_.collect(until);
      if (outcome) {
        record(*outcome);
      } else if (hooks_.stop.stop_requested()) {
        return stopped();
      } else if (until.deadline_s) {
        return out_of_time();
      } else {
        throw InternalError("the device lost a config");
      }
    }
  }

  void submit() {
    std::size_t count = device_.capacity();
    if (study_.budget.trials) {
      count = std::min<std::size_t>(count, *study_.budget.trials - study_.trials - std::ssize(pending_));
    }
    if (count == 0 || (only_ && !pending_.empty())) {
      return;
    }
    const double start_s = now_s();
    const std::vector<Config> configs = only_ ? std::vector<Config>{*only_} : strategy_.propose(count);
    const double propose_s = now_s() - start_s;
    for (const Config& config : configs) {
      device_.submit(config);
      pending_[config] = propose_s / static_cast<double>(configs.size());
    }
  }

  void record(measure::Outcome& outcome) {
    Trial& trial = outcome.trial;
    trial.number = study_.trials + 1;
    trial.phases.propose_s = pending_[trial.config];
    pending_.erase(trial.config);

    // Changed on a copy, so that a failed write leaves the study as the library has it.
    store::Study next = study_;
    next.wall_s = trial.wall_s = wall_s();
    next.trials += 1;
    next.ok += trial.status == Status::ok ? 1 : 0;
    const bool gained = leaders_.add(trial) || (trial.status == Status::ok && !study_.best);
    if (gained) {
      next.best = {.trial = trial.number, .config = trial.config, .time_s = trial.time_s, .ci_s = trial.ci_s};
      last_gain_ = trial.number;
    }
    library_.append(next, trial, gained ? outcome.artefact.get() : nullptr);
    study_ = std::move(next);
    searched_ = true;
    failures_.add(trial);
    strategy_.observe(trial);
    if (hooks_.trial) {
      hooks_.trial(study_, trial);
    }
  }

  void pause() {
    study_.state = State::paused;
    save();
    const double start_s = now_s();
    while (!hooks_.stop.stop_requested() && library_.request(study_.id) == store::Request::pause) {
      std::this_thread::sleep_for(pause_poll);
    }
    origin_s_ += now_s() - start_s;
    study_.state = State::running;
    save();
  }

  [[nodiscard]] std::vector<store::Best> entrants() const {
    std::vector<store::Best> entrants = leaders_.contenders();
    // An earlier race's winner defends its place, even if its own trial was not among the fastest.
    if (study_.best && std::ranges::count(entrants, study_.best->trial, &store::Best::trial) == 0) {
      entrants.insert(entrants.begin(), *study_.best);
    }
    return entrants;
  }

  void race(bool brief) {
    if (!pending_.empty()) {
      device_.collect({.deadline_s = 0}); // A limit that has passed cancels them.
    }
    double time_s =
        brief ? race_time_s(0) : std::max(race_time_s(wall_s() - spent_before_s_), unhurried_race_s);
    if (const auto run_s = allowance_s()) {
      time_s = std::clamp(spent_before_s_ + *run_s - wall_s(), 0.0, time_s);
    }
    while (!leaders_.empty() && !hooks_.stop.stop_requested()) {
      const std::vector<store::Best> field = entrants();
      std::vector<Config> configs(field.size());
      std::ranges::transform(field, configs.begin(), &store::Best::config);
      const measure::Race result = device_.race(configs, time_s, hooks_.stop);
      if (!result.results.empty()) {
        crown(*std::ranges::find(field, result.results.front().config, &store::Best::config), result);
        return;
      }
      if (!hooks_.stop.stop_requested()) {
        // Only the first is sure to have run, and it failed.
        leaders_.remove(configs.front());
        study_.best.reset();
        time_s = 0;
      }
    }
  }

  void crown(store::Best winner, const measure::Race& result) {
    winner.time_s = result.results.front().time_s;
    winner.ci_s = result.results.front().ci_s;
    winner.raced = true;
    winner.vendor_time_s = result.vendor_time_s;
    store::Study next = study_;
    next.best = std::move(winner);
    library_.update(next, result.artefact.get());
    study_ = std::move(next);
  }

  [[nodiscard]] std::string explain_no_result() const {
    if (study_.ok > 0) {
      return "the fastest configs all failed when they were timed again";
    }
    return searched_ ? failures_.describe() : "no trial was ok";
  }

  store::Library& library_;
  measure::Device& device_;
  search::Strategy& strategy_;
  const Hooks& hooks_;
  store::Study study_;
  const std::optional<Config> only_;
  const double spent_before_s_;
  const std::int64_t trials_before_;
  double origin_s_;                  // now_s() at which wall_s would have been 0, had the study never paused.
  std::int64_t last_gain_;           // The trial from which early stop counts.
  bool searched_ = false;            // This run has added a trial.
  std::map<Config, double> pending_; // Submitted configs, each with the time it took to propose.
  std::optional<Trial> adopted_;
  Leaders leaders_;
  FailureWatch failures_;
};

} // namespace

store::Study run_loop(store::Library& library, Run run, measure::Device& device, search::Strategy& strategy,
                      const Hooks& hooks) {
  const store::StudyId id = run.study.id;
  try {
    return Loop(library, std::move(run), device, strategy, hooks).run();
  } catch (...) {
    library.release(id);
    throw;
  }
}

} // namespace ridgeline::study
