// Builds on the client for workers that cannot, on threads of its own, so that the study's thread is free to
// take trials meanwhile.
#pragma once

#include "core/device/measure/workers/builder.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace ridgeline::fleet {

class HostBuilds {
public:
  // Runs on a builder's thread, and must not throw.
  using Built = std::function<void(std::int64_t number, measure::Outcome outcome)>;

  HostBuilds(int jobs, const measure::BuildRequest& request, const std::optional<measure::Recipe>& recipe,
             const Built& built);

  void submit(std::int64_t number, const Config& config);
  // Those that have begun go on.
  void cancel();

private:
  void serve(measure::Builder& builder, const Built& built, const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::pair<std::int64_t, Config>> queued_;
  std::deque<measure::Builder> builders_;
  std::vector<std::jthread> threads_;
};

} // namespace ridgeline::fleet
