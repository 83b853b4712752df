#include "core/tuner/study/loop/scoreboard.h"

#include "core/base/clock.h"
#include "core/device/measure/workers/statistics.h"
#include "core/tuner/study/sweep.h"
#include "core/tuner/study/work.h"

#include <cmath>

namespace ridgeline::study {
namespace {

// While a study runs, it moves only by more than this, and spends at most this share of its time on moving.
constexpr double min_correction = 0.01;
constexpr double rescale_share = 0.01;
constexpr double min_rescale_interval_s = 0.25;
// Keeps two times in order when they are as good as equal.
constexpr double hair = 1.0001;
constexpr double moving_weight = 0.125;
constexpr double max_peak_share = 1.005;
constexpr std::ptrdiff_t max_race_samples = 40;

// `factor` takes the calibration's times to the study's.
void take_vendor(Baseline& baseline, const Calibration& calibration, double factor) {
  if (calibration.vendor_time_s) {
    baseline.vendor_time_s = factor * *calibration.vendor_time_s;
    baseline.vendor_ci_s = factor * calibration.vendor_ci_s;
  }
}

} // namespace

Scoreboard::Scoreboard(store::Library& library, store::Study& study, const Objective& objective)
    : library_(library), study_(study), objective_(objective) {}

Trial Scoreboard::unscaled(Trial trial) const {
  trial.rescale(1 / factor_);
  if (factor_ != 1 && study_.objective != "time") {
    objective_.rescore(trial);
  }
  return trial;
}

void Scoreboard::note(const Trial& trial) {
  if (trial.status == Status::ok) {
    const bool is_disturbed = trial.metrics.contains(disturbed_metric);
    fastest_s_ = std::min(fastest_s_, trial.time_s);
    ++timed_;
    disturbed_ += is_disturbed ? 1 : 0;
    lately_disturbed_ += std::max(moving_weight, 1 / static_cast<double>(timed_)) *
                         ((is_disturbed ? 1 : 0) - lately_disturbed_);
  }
}

void Scoreboard::recall(const Trial& trial) {
  leaders_.add(trial);
  note(trial);
  // Release 0.1 gave the race a scale of its own, so its speed-up is brought to the trials'.
  if (study_.best && study_.best->trial == trial.number && study_.best->vendor_time_s) {
    study_.baseline.vendor_time_s = *study_.best->vendor_time_s * (trial.time_s / study_.best->time_s);
  }
  if (study_.best && study_.best->trial == trial.number && study_.objective == "time" && !study_.is_busy) {
    best_time_.recall(study_.best->time_s, study_.trials);
  }
}

bool Scoreboard::add(measure::Outcome& outcome) {
  Trial& trial = outcome.trial;
  trial.rescale(factor_);
  // A sweep's cells are too unlike for one to be the control of another, so each has its own time.
  if (study_.kind() == store::Kind::sweep && !trial.samples_s.empty()) {
    trial.rescale(measure::median(trial.samples_s) / trial.time_s);
  }
  // Before it is scored: a trial that the objective refuses can still be the device's fastest.
  if (trial.status == Status::ok && trial.time_s < fastest_s_) {
    fastest_s_ = trial.time_s;
    best_time_.replace_kernel(now_s());
  }
  objective_.score(trial);

  best_time_.add(outcome.calibration.best_samples_s);
  best_time_.add_settled(outcome.calibration.settled_samples_s);
  note(trial);

  // Changed on a copy, so that a failed write leaves the study as the library has it.
  store::Study next = study_;
  next.wall_s = trial.wall_s;
  next.trials += 1;
  next.ok += trial.status == Status::ok ? 1 : 0;
  next.is_busy = lately_disturbed_ > 0.5;
  take_vendor(next.baseline, outcome.calibration, factor_);
  peak_gflops_ = std::max(peak_gflops_, outcome.calibration.peak_gflops);
  const bool gained = leaders_.add(trial) || (trial.status == Status::ok && !study_.best);
  if (gained) {
    next.best = {.trial = trial.number,
                 .config = trial.config,
                 .time_s = trial.time_s,
                 .ci_s = trial.ci_s,
                 .relative_error = trial.relative_error()};
  } else if (next.best && next.best->vendor_time_s) {
    next.best->vendor_time_s = next.baseline.vendor_time_s;
  }
  set_peak(next, next.best ? next.best->time_s : 0);
  library_.append(next, trial, gained ? outcome.artefact.get() : nullptr);
  study_ = std::move(next);

  if (const double start_s = now_s();
      start_s >= next_rescale_s_ && !outcome.calibration.best_samples_s.empty()) {
    if (const double factor = correction(); std::abs(factor - 1) > min_correction) {
      rescale(study_, factor);
      trial.rescale(factor);
      objective_.rescore(trial);
    }
    next_rescale_s_ = now_s() + std::max(min_rescale_interval_s, (now_s() - start_s) / rescale_share);
  }
  return gained;
}

void Scoreboard::set_peak(store::Study& next, double best_s) {
  peak_gflops_ = std::max(peak_gflops_, next.baseline.peak_gflops.value_or(0));
  bool is_beaten = next.best && next.gflops(best_s) > max_peak_share * peak_gflops_;
  if (is_beaten && peak_gflops_ > 0) {
    if (work_.first != next.best->config) {
      work_ = {next.best->config, work_of(next, next.best->config).share};
    }
    is_beaten = work_.second * next.gflops(best_s).value_or(0) > max_peak_share * peak_gflops_;
  }
  next.baseline.peak_gflops = peak_gflops_ > 0 && !is_beaten ? std::optional(peak_gflops_) : std::nullopt;
}

double Scoreboard::correction() const {
  const std::optional<double> time_s = best_time_.time_s(now_s());
  return time_s && study_.kind() != store::Kind::sweep ? *time_s / fastest_s_ : 1;
}

void Scoreboard::revise(store::Study next, const std::function<void(Trial&)>& change,
                        const Artefact* artefact) {
  Leaders leaders;

  library_.revise(
      next,
      [&](Trial& trial) {
        if (trial.status == Status::ok) {
          change(trial);
        }
        leaders.add(trial);
      },
      artefact);
  study_ = std::move(next);
  leaders_ = std::move(leaders);
  if (study_.objective == "time") {
    fastest_s_ = leaders_.empty() ? HUGE_VAL : leaders_.fastest().time_s;
  }
}

void Scoreboard::rescale(store::Study next, double factor, const std::function<void(Trial&)>& place,
                         const Artefact* artefact) {
  Baseline& baseline = next.baseline;
  if (baseline.vendor_time_s) {
    *baseline.vendor_time_s *= factor;
    baseline.vendor_ci_s *= factor;
  }
  if (next.best) {
    next.best->vendor_time_s = next.best->raced ? baseline.vendor_time_s : std::nullopt;
  }
  fastest_s_ *= factor;
  set_peak(next, fastest_s_);
  revise(
      std::move(next),
      [&](Trial& trial) {
        place(trial);
        trial.rescale(factor);
        objective_.rescore(trial);
      },
      artefact);
  factor_ *= factor;
}

void Scoreboard::disqualify(const std::map<Config, std::string>& logs, Status status) {
  if (logs.empty()) {
    return;
  }
  store::Study next = study_;
  if (next.best && logs.contains(next.best->config)) {
    next.best.reset();
    best_time_ = BestTime();
  }
  revise(std::move(next), [&](Trial& trial) {
    if (const auto log = logs.find(trial.config); log != logs.end()) {
      trial.status = status;
      trial.log = log->second;
    }
  });
}

void Scoreboard::crown(const std::vector<store::Best>& entrants, const measure::Race& race) {
  const Result& first = race.results.front();
  store::Study next = study_;
  next.best = *std::ranges::find(entrants, first.config, &store::Best::config);
  next.best->raced = true;
  next.is_busy = 2 * disturbed_ > timed_;
  // The winner takes the top place, whoever had it. With another objective, it is the only entrant and keeps
  // its time.
  const bool is_by_time = study_.objective == "time";
  const bool has_led = is_by_time && next.best->trial == leaders_.fastest().trial;
  const double winner_s = !is_by_time ? next.best->time_s : has_led ? fastest_s_ : fastest_s_ / hair;
  const double to_stored = winner_s / first.time_s;
  std::map<Config, Result> raced;
  for (const Result& result : race.results) {
    raced[result.config] = {.time_s = raced.empty() ? winner_s
                                                    : std::max(result.time_s * to_stored, winner_s * hair),
                            .ci_s = result.ci_s * to_stored};
  }
  take_vendor(next.baseline, race.calibration, to_stored);
  peak_gflops_ = std::max(peak_gflops_, race.calibration.peak_gflops);
  if (is_by_time) {
    fastest_s_ = winner_s;
    best_time_.add_settled(race.calibration.settled_samples_s);
    Result& winner = raced[first.config];
    winner.ci_s = winner_s * best_time_.interval().value_or(winner.ci_s / winner_s);
  }
  const auto place = [&](Trial& trial) {
    if (const auto result = raced.find(trial.config); result != raced.end()) {
      trial.rescale(result->second.time_s / trial.time_s);
      trial.ci_s = result->second.ci_s;
    }
    // These are what its time mostly rests on.
    if (trial.config == first.config && study_.timing.repeat == 0) {
      const auto& own_s = has_led ? best_time_.settled_samples_s() : race.calibration.settled_samples_s;
      trial.samples_s.insert(trial.samples_s.end(),
                             own_s.end() - std::min(std::ssize(own_s), max_race_samples), own_s.end());
    }
  };
  rescale(std::move(next), correction(), place, race.artefact.get());
}

} // namespace ridgeline::study
