#include "core/device/fleet/client/host_builds.h"

namespace ridgeline::fleet {

HostBuilds::HostBuilds(int jobs, const measure::BuildRequest& request,
                       const std::optional<measure::Recipe>& recipe, const Built& built) {
  for (int i = 0; i < jobs; ++i) {
    threads_.emplace_back([this, &builder = builders_.emplace_back(request, recipe),
                           built](const std::stop_token& stop) { serve(builder, built, stop); });
  }
}

void HostBuilds::serve(measure::Builder& builder, const Built& built, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !queued_.empty(); }) && !stop.stop_requested()) {
    const auto [number, config] = std::move(queued_.front());
    queued_.pop_front();
    lock.unlock();
    std::optional<measure::Outcome> outcome;
    try {
      outcome = builder.build(config, {stop});
    } catch (const std::exception& error) {
      outcome = {.trial = {.config = config, .status = Status::build_error, .log = error.what()}};
    }
    if (outcome) {
      built(number, std::move(*outcome));
    }
    lock.lock();
  }
}

void HostBuilds::submit(std::int64_t number, const Config& config) {
  const std::lock_guard lock(mutex_);
  queued_.emplace_back(number, config);
  changed_.notify_one();
}

void HostBuilds::cancel() {
  const std::lock_guard lock(mutex_);
  queued_.clear();
}

} // namespace ridgeline::fleet
