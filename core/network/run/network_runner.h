// Runs candidate plans of one network on a device of this machine, in a worker, so that a crash or a hang
// costs only that run.
#pragma once

#include "core/network/run/execution_plan.h"
#include "core/network/run/messages.h"

namespace ridgeline::network {

class NetworkRunner {
public:
  NetworkRunner(measure::DeviceInfo device, const TimingOptions& timing)
      : device_(std::move(device)), timing_(timing) {}

  // Builds its kernels. Throws WorkError.
  [[nodiscard]] ExecutionPlan plan_for(const Network& network, const CandidatePlan& candidate_plan,
                                       const std::stop_token& stop) const;
  [[nodiscard]] std::int64_t arena_bytes(const ExecutionPlan& plan) {
    return assemble(plan, weights_).arena_bytes;
  }

  // Builds them, and times them in turn for about `time_s`. Each that fails has a fault, as all do on a stop.
  [[nodiscard]] std::vector<Timing> race(const Network& network,
                                         const std::vector<CandidatePlan>& candidate_plans, double time_s,
                                         double retake_until_s, const std::stop_token& stop);
  // With a `time_s` above 0 it also times the largest batch size that fits. Throws WorkError, and
  // InputError if the inputs lead to an index out of range.
  [[nodiscard]] RunResult run(const ExecutionPlan& plan, std::vector<std::string> inputs, std::int64_t batch,
                              double time_s, const std::stop_token& stop);

  // Builds the kernels that are not built yet, and gives why one cannot be.
  [[nodiscard]] std::optional<std::string> build(const CandidatePlan& candidate_plan,
                                                 const std::stop_token& stop) const;

private:
  // Throws WorkError.
  [[nodiscard]] RunResult ask(EndToEndRun end_to_end_run, const std::stop_token& stop) const;
  [[nodiscard]] Package package_of(const ExecutionPlan& plan);

  measure::DeviceInfo device_;
  TimingOptions timing_;
  std::map<std::string, std::string> images_; // By the object that each was linked from.
  Weights weights_;
};

} // namespace ridgeline::network
