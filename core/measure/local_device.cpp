#include "core/measure/local_device.h"

#include "core/base/clock.h"
#include "core/measure/builder.h"
#include "core/measure/runner.h"

#include <algorithm>
#include <deque>

namespace ridgeline::measure {
namespace {

constexpr int most_default_jobs = 4;
constexpr double reference_share = 0.1;
constexpr double least_race_rounds = 3;

class LocalDevice final : public Device {
public:
  LocalDevice(const Task& task, const DeviceInfo& device, const DeviceOptions& options)
      : setup_{.task = task.text, .target = device.target, .timing = options.timing, .seed = options.seed} {
    const int spare = device.cores - device.target.threads;
    const int jobs =
        options.jobs > 0 ? options.jobs : std::min(spare > 0 ? spare : device.cores, most_default_jobs);
    overlaps_ = jobs <= spare;
    for (int i = 0; i < jobs; ++i) {
      builders_.emplace_back(BuildRequest{.task = task.text,
                                          .target = device.target,
                                          .timeout_s = options.timing.build_timeout_s,
                                          .takes_turns = !overlaps_});
    }
  }

  std::optional<std::string> start(std::optional<double> budget_s, const Limit& limit) override {
    setup_.reference_allowance_s = reference_share * budget_s.value_or(60);
    runner_ = std::make_unique<Runner>(setup_);
    return runner_->start(limit);
  }

  Baseline baseline(const Limit& limit) override { return runner_->baseline(limit); }

  void adopt(const Trial& best, const Limit& limit) override {
    const auto built = builders_.front().build(best.config, limit);
    if (built && built->artefact) {
      runner_->adopt({built->artefact->image, best.time_s}, limit);
    }
  }

  [[nodiscard]] std::size_t capacity() const override {
    const std::size_t room = builders_.size() + (overlaps_ ? 1 : 0);
    return overlaps_ || (building_ == 0 && built_.empty()) ? room - std::min(room, pending()) : 0;
  }

  void submit(const Config& config) override { queued_.push_back(config); }

  std::optional<Outcome> collect(const Limit& limit) override {
    std::optional<Outcome> outcome;
    if (pending() > 0 && !reached(limit) && await_builds(limit)) {
      outcome = measure(std::move(built_.front()), limit);
      built_.pop_front();
    }
    if (!outcome) {
      cancel();
    }
    return outcome;
  }

  [[nodiscard]] double race_cost_s(std::size_t configs, double time_s) const override {
    const TimingOptions& timing = setup_.timing;
    const double sample_s =
        std::max({time_s * std::max(timing.number, 1), timing.min_repeat_ms * 1e-3, 0.005});
    const auto count = static_cast<double>(configs);
    return count * (overhead_s_ + time_s) + (count + 2) * least_race_rounds * sample_s;
  }

  Race race(const std::vector<Config>& configs, double time_s, const std::stop_token& stop) override {
    cancel();
    RaceRequest request{.end_s = now_s() + time_s};
    std::vector<Outcome> entrants;
    for (const Config& config : configs) {
      if (!entrants.empty() && race_cost_s(entrants.size() + 1, best_time_s_) > time_s) {
        break;
      }
      auto built = builders_.front().build(config, {stop});
      if (built && built->artefact) {
        request.images.push_back(built->artefact->image);
        entrants.push_back(std::move(*built));
      }
    }
    const RaceReply reply =
        entrants.empty() ? RaceReply() : runner_->race(request, stop).value_or(RaceReply());
    Race result{.vendor_time_s = reply.vendor_time_s, .peak_gflops = reply.peak_gflops};
    for (const Placing& placing : reply.placings) {
      result.results.push_back({entrants.at(placing.image).trial.config, placing.time_s, placing.ci_s});
      result.artefact = result.artefact ? result.artefact : entrants[placing.image].artefact;
    }
    return result;
  }

private:
  [[nodiscard]] std::size_t pending() const { return queued_.size() + building_ + built_.size(); }

  // Keeps the builders fed until something may be measured. False at the limit.
  bool await_builds(const Limit& limit) {
    while (true) {
      std::vector<Worker*> busy;
      for (Builder& builder : builders_) {
        if (!builder.worker().is_busy() && !queued_.empty()) {
          builder.start(queued_.front());
          queued_.pop_front();
          ++building_;
        }
        if (builder.worker().is_busy()) {
          busy.push_back(&builder.worker());
        }
      }
      if (!built_.empty() && (overlaps_ || busy.empty())) {
        return true;
      }
      const Worker* ready = Worker::wait_for_any(busy, limit);
      if (ready == nullptr) {
        return false;
      }
      built_.push_back(std::ranges::find_if(builders_, [&](Builder& builder) {
                         return &builder.worker() == ready;
                       })->finish());
      --building_;
    }
  }

  std::optional<Outcome> measure(Outcome outcome, const Limit& limit) {
    if (!outcome.artefact) {
      return outcome;
    }
    std::optional<Measurement> measured = runner_->measure(outcome.artefact->image, limit);
    if (!measured) {
      return std::nullopt;
    }
    Trial& trial = outcome.trial;
    trial.status = measured->status;
    trial.log = std::move(measured->log);
    trial.time_s = measured->time_s;
    trial.ci_s = measured->ci_s;
    trial.samples_s = std::move(measured->samples_s);
    trial.phases.check_s = measured->check_s;
    trial.phases.measure_s = measured->measure_s;
    if (measured->is_best) {
      best_time_s_ = trial.time_s;
      overhead_s_ = trial.phases.build_s + std::max(0.0, trial.phases.check_s - trial.time_s);
    }
    if (trial.status != Status::ok) {
      outcome.artefact.reset();
    }
    return outcome;
  }

  void cancel() {
    for (Builder& builder : builders_) {
      if (builder.worker().is_busy()) {
        builder.worker().kill();
      }
    }
    queued_.clear();
    built_.clear();
    building_ = 0;
  }

  RunnerSetup setup_;
  bool overlaps_ = false;
  std::deque<Builder> builders_;
  std::unique_ptr<Runner> runner_;
  std::deque<Config> queued_;
  std::size_t building_ = 0;
  std::deque<Outcome> built_;
  double best_time_s_ = 0;
  double overhead_s_ = 0.05; // To build and check the best config.
};

} // namespace

std::unique_ptr<Device> open_local_device(const Task& task, const DeviceInfo& device,
                                          const DeviceOptions& options) {
  return std::make_unique<LocalDevice>(task, device, options);
}

} // namespace ridgeline::measure
