#include "core/device/measure/replay.h"

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/device/measure/problem.h"
#include "core/space/listed.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace ridgeline::measure {
namespace {

class ReplayDevice final : public Device {
public:
  explicit ReplayDevice(std::shared_ptr<const Recording> recording) : recording_(std::move(recording)) {
    for (const Trial& trial : recording_->trials) {
      trials_[trial.config] = &trial;
    }
  }

  std::optional<std::string> start(std::optional<double> /*budget_s*/, const Limit& /*limit*/) override {
    return recorded_check;
  }
  Baseline baseline(const Limit& /*limit*/) override { return {}; }
  void adopt(const Trial& /*best*/, const Limit& /*limit*/) override {}

  [[nodiscard]] std::size_t capacity() const override { return pending_ == nullptr ? 1 : 0; }
  void submit(const Config& config) override { pending_ = &find(config); }

  std::optional<Outcome> collect(const Limit& limit) override {
    const Trial* trial = std::exchange(pending_, nullptr);
    if (trial == nullptr || limit.stop.stop_requested() ||
        (limit.deadline_s && now_s() >= *limit.deadline_s)) {
      return std::nullopt;
    }
    return Outcome{.trial = *trial};
  }

  [[nodiscard]] double race_cost_s(std::size_t /*configs*/, double /*time_s*/) const override { return 0; }

  Race race(const std::vector<Config>& configs, double /*time_s*/, const std::stop_token& /*stop*/) override {
    Race race;
    for (const Config& config : configs) {
      if (const Trial& trial = find(config); trial.status == Status::ok) {
        race.results.push_back({config, trial.time_s, trial.ci_s});
      }
    }
    std::ranges::stable_sort(race.results, {}, &Result::time_s);
    return race;
  }

private:
  [[nodiscard]] const Trial& find(const Config& config) const {
    const auto found = trials_.find(config);
    if (found == trials_.end()) {
      throw InternalError("a replay was asked for a config that is not recorded");
    }
    return *found->second;
  }

  std::shared_ptr<const Recording> recording_;
  std::unordered_map<Config, const Trial*, ConfigHash> trials_;
  const Trial* pending_ = nullptr;
};

} // namespace

DeviceInfo replay_info(const Recording& recording) {
  return {.name = replay_name,
          .model = recording.device,
          .target = {.l1_bytes = 0, .l2_bytes = 0, .l3_bytes = 0}};
}

Problem replay_problem(const Recording& recording) {
  std::vector<Config> configs(recording.trials.size());
  std::ranges::transform(recording.trials, configs.begin(), &Trial::config);
  return {listed_space(recording.knobs, std::move(configs)), {}};
}

std::unique_ptr<Device> open_replay(std::shared_ptr<const Recording> recording) {
  return std::make_unique<ReplayDevice>(std::move(recording));
}

} // namespace ridgeline::measure
