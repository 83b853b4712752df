#include "core/device/measure/local_device.h"

#include "core/base/clock.h"
#include "core/device/measure/build_pool.h"
#include "core/device/measure/remote.h"
#include "core/device/measure/workers/runner.h"
#include "core/device/measure/workers/steps.h"
#include "core/space/trial/image.h"

#include <algorithm>

namespace ridgeline::measure {
namespace {

int spare_cores(const DeviceInfo& device) {
  return device.cores - device.target.threads;
}

int jobs_for(const DeviceInfo& device, const DeviceOptions& options) {
  return options.jobs > 0 ? options.jobs : default_jobs(device);
}

class LocalDevice final : public Device {
public:
  LocalDevice(const Task& task, const DeviceInfo& device, const DeviceOptions& options)
      : overlaps_(!device.is_host() || jobs_for(device, options) <= spare_cores(device)),
        recipe_(recipe_of(task, device.target)), builds_(jobs_for(device, options),
                                                         {.task = task.text,
                                                          .target = device.target,
                                                          .timeout_s = options.timing.build_timeout_s,
                                                          .takes_turns = !overlaps_,
                                                          .device = device.name},
                                                         recipe_),
        setup_(runner_setup(task, device, options, recipe_)) {}

  std::optional<std::string> start(std::optional<double> budget_s, const Limit& limit) override {
    if (recipe_ && recipe_->reference) {
      const std::optional<Outcome> built = builds_.first().build_reference(limit);
      if (!built) {
        return std::nullopt;
      }
      setup_.reference_image = reference_image(*built, *recipe_);
    }
    setup_.budget_s = budget_s.value_or(setup_.budget_s);
    runner_ = std::make_unique<Runner>(setup_);
    return runner_->start(limit);
  }

  Baseline baseline(const Limit& limit) override { return runner_->baseline(limit); }

  void adopt(const Trial& best, const Limit& limit) override {
    const auto built = builds_.first().build(best.config, limit);
    if (built && built->artefact) {
      runner_->adopt({built->artefact->image, best.time_s}, limit);
    }
  }

  [[nodiscard]] std::size_t capacity() const override {
    // Builds of source text differ widely in length, so a longer turn leaves the builders less idle at its
    // end.
    const std::size_t room = builds_.jobs() + (overlaps_ ? 1 : recipe_ ? builds_.jobs() : 0);
    return overlaps_ || builds_.begun() == 0 ? room - std::min(room, builds_.pending()) : 0;
  }

  void submit(const Config& config) override { builds_.submit(config); }

  std::optional<Outcome> collect(const Limit& limit) override {
    std::optional<Outcome> outcome = builds_.pending() > 0 && !reached(limit) && has_time(limit)
                                         ? builds_.take(!overlaps_, limit)
                                         : std::nullopt;
    if (outcome) {
      outcome = measure(std::move(*outcome), limit);
    }
    if (!outcome) {
      builds_.cancel();
    }
    return outcome;
  }

  [[nodiscard]] double race_cost_s(std::size_t configs, double time_s) const override {
    return measure::race_cost_s(setup_.timing, configs, time_s, overhead_s_) + whole_check_s_;
  }

  Race race(const std::vector<Config>& configs, double time_s, const std::stop_token& stop) override {
    builds_.cancel();
    RaceRequest request{.end_s = now_s() + time_s};
    std::vector<Outcome> entrants;
    for (const Config& config : configs) {
      if (!entrants.empty() && race_cost_s(entrants.size() + 1, best_time_s_) > time_s) {
        break;
      }
      auto built = builds_.first().build(config, {stop});
      if (built && built->artefact) {
        request.images.push_back(built->artefact->image);
        entrants.push_back(std::move(*built));
      }
    }
    return entrants.empty() ? Race() : race_of(runner_->race(request, stop).value_or(RaceReply()), entrants);
  }

  std::optional<Rematch> rematch(const Config& config, const Artefact& earlier, double time_s,
                                 bool earlier_first, const std::stop_token& stop) {
    std::optional<Outcome> fresh = builds_.first().build(config, {stop});
    fresh = fresh ? measure(std::move(*fresh), {stop}) : std::nullopt;
    if (!fresh) {
      return std::nullopt;
    }
    Rematch result{.trial = fresh->trial};
    const auto race_with = [&](const std::string& image) {
      RaceRequest request{.images = {fresh->artefact->image, image}, .end_s = now_s() + time_s};
      std::swap(request.images[0], request.images[earlier_first ? 1 : 0]);
      result.ratio = ratio_to(runner_->race(request, stop).value_or(RaceReply()), earlier_first ? 0 : 1);
    };
    if (fresh->artefact && (!earlier.unit || !earlier.image.empty())) {
      race_with(earlier.unit ? earlier.image : link_image(earlier.object));
    }
    // A binary that was not kept, or that this driver cannot load, is made again from its text.
    if (fresh->artefact && !result.ratio && earlier.unit && recipe_) {
      if (const auto built = builds_.first().build_unit(*earlier.unit, {stop}); built && built->artefact) {
        race_with(built->artefact->image);
      }
    }
    return stop.stop_requested() ? std::nullopt : std::optional(std::move(result));
  }

private:
  // A trial that is cut off costs a new runner, so none is begun that cannot end in time.
  [[nodiscard]] bool has_time(const Limit& limit) const {
    return best_time_s_ == 0 ||
           now_s() + overhead_s_ + 2 * best_time_s_ < limit.deadline_s.value_or(HUGE_VAL);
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
    const bool is_best = measured->is_best;
    outcome.calibration = measured->calibration;
    whole_check_s_ = std::max(whole_check_s_, outcome.calibration.whole_check_s);
    add_measurement(trial, std::move(*measured));
    if (is_best) {
      best_time_s_ = trial.time_s;
    }
    if (trial.status == Status::ok && (!is_best || trials_ == 0)) {
      overhead_s_ = overhead_s(trial, recipe_.has_value());
    }
    ++trials_;
    if (trial.status != Status::ok) {
      outcome.artefact.reset();
    }
    return outcome;
  }

  bool overlaps_;
  std::optional<Recipe> recipe_;
  BuildPool builds_;
  RunnerSetup setup_;
  std::unique_ptr<Runner> runner_;
  double best_time_s_ = 0;
  double whole_check_s_ = 0;
  double overhead_s_ = 0.05; // To build and check a config. A new best takes longer, for its hard inputs.
  std::int64_t trials_ = 0;
};

} // namespace

std::unique_ptr<Device> open_local_device(const Task& task, const DeviceInfo& device,
                                          const DeviceOptions& options) {
  return std::make_unique<LocalDevice>(task, device, options);
}

std::optional<Rematch> rematch(const Task& task, const DeviceInfo& device, const DeviceOptions& options,
                               const Config& config, const Artefact& earlier, double time_s,
                               bool earlier_first, const std::stop_token& stop) {
  if (device.is_remote()) {
    return remote()->rematch(task, device, options, config, earlier, time_s, earlier_first, stop);
  }
  LocalDevice local(task, device, options);
  return local.start(time_s * rematch_budget, {stop})
             ? local.rematch(config, earlier, time_s, earlier_first, stop)
             : std::nullopt;
}

} // namespace ridgeline::measure
