// A device's side of the runner process. It remembers the set-up and the best kernel so far, so that a new
// runner can carry on where one that crashed left off. Each call gives nothing at its limit.
#pragma once

#include "core/device/measure/workers/worker.h"

namespace ridgeline::measure {

// For a worker that may call the vendor libraries, as Process::Setup takes it.
[[nodiscard]] std::vector<std::string> vendor_environment(int threads);

class Runner {
public:
  // With `profiler`, the variables that put one into the runner.
  explicit Runner(RunnerSetup setup, const std::vector<std::string>& profiler = {});
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner();

  // Gives the sentence on how answers are checked. Throws WorkError.
  std::optional<std::string> start(const Limit& limit);
  [[nodiscard]] Baseline baseline(const Limit& limit);
  void adopt(AdoptRequest best, const Limit& limit);
  [[nodiscard]] std::optional<Measurement> measure(const std::string& image, const Limit& limit);
  // A kernel that brings the runner down is left out. Also empty if they all do.
  [[nodiscard]] std::optional<RaceReply> race(const RaceRequest& request, const std::stop_token& stop);

private:
  [[nodiscard]] std::optional<Reply> ask(Verb verb, std::string_view body, double patience_s,
                                         const Limit& limit);
  [[nodiscard]] std::string cause_of(const Reply& reply) const;
  [[nodiscard]] double patience_s(double kernels) const;
  [[nodiscard]] std::optional<RaceReply> race_once(const RaceRequest& request, const std::stop_token& stop);

  RunnerSetup setup_;
  Worker worker_;
  bool widens_ = true;
  bool is_profiled_;
  std::string check_;
  double start_cost_s_ = 0;
  std::string vendor_;
  std::optional<AdoptRequest> best_;
};

} // namespace ridgeline::measure
