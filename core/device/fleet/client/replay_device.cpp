#include "core/device/fleet/client/replay_device.h"

#include "core/device/fleet/client/answers.h"
#include "core/device/measure/replay.h"

namespace ridgeline::fleet {
namespace {

class ReplayDevice final : public measure::Device {
public:
  ReplayDevice(const Booking& booking, std::shared_ptr<const Recording> recording)
      : session_(booking, recording->title, {.is_replay = true}),
        records_(measure::open_replay(std::move(recording))) {}

  std::optional<std::string> start(std::optional<double> budget_s, const measure::Limit& limit) override {
    session_.open("");
    return records_->start(budget_s, limit);
  }
  Baseline baseline(const measure::Limit& /*limit*/) override { return {}; }
  void adopt(const Trial& /*best*/, const measure::Limit& /*limit*/) override {}

  [[nodiscard]] std::size_t workers() const override { return session_.workers(); }
  [[nodiscard]] std::size_t capacity() const override {
    return std::max(session_.window(0), pending_.size()) - pending_.size();
  }

  void submit(const Config& config) override {
    records_->submit(config);
    const std::int64_t number = session_.reserve();
    pending_[number] = config;
    session_.send(number, {.kind = Job::Kind::replay, .recorded = records_->collect({}).value().trial});
  }

  std::optional<measure::Outcome> collect(const measure::Limit& limit) override {
    std::optional<Report> answer = pending_.empty() ? std::nullopt : session_.wait(limit);
    if (!answer) {
      pending_.clear();
      return std::nullopt;
    }
    measure::Outcome outcome{.trial = {.config = std::move(pending_.extract(answer->number).mapped())}};
    add_answer(outcome.trial, std::move(*answer));
    return outcome;
  }

  [[nodiscard]] double race_cost_s(std::size_t /*configs*/, double /*time_s*/) const override { return 0; }
  measure::Race race(const std::vector<Config>& configs, double time_s,
                     const std::stop_token& stop) override {
    return records_->race(configs, time_s, stop);
  }

private:
  Session session_;
  std::unique_ptr<measure::Device> records_;
  std::map<std::int64_t, Config> pending_;
};

} // namespace

std::unique_ptr<measure::Device> open_fleet_replay(const Booking& booking,
                                                   std::shared_ptr<const Recording> recording) {
  return std::make_unique<ReplayDevice>(booking, std::move(recording));
}

} // namespace ridgeline::fleet
