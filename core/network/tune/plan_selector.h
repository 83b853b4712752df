// Keeps the fastest candidate plan of a network, by racing it from end to end against those that the list of
// candidates offers.
#pragma once

#include "core/network/run/network_runner.h"
#include "core/network/tune/candidates.h"

#include <cmath>

namespace ridgeline::network {

struct Verdict {
  Timing timing;     // Of the leader, in its last end-to-end run.
  double time_s = 0; // A measured ratio to the first leader's, times that one's first time.
  double ci_s = 0;
  std::map<std::string, double> alternatives_s; // Of a final one.
};

class PlanSelector {
public:
  PlanSelector(Candidates& candidates, NetworkRunner& network_runner, const Network& network,
               CandidatePlan first, std::function<void(const std::string&)> warn, std::stop_token stop);

  [[nodiscard]] const CandidatePlan& leader() const { return leader_; }

  // What one more candidate plan in an end-to-end run costs.
  [[nodiscard]] double entrant_s() const { return entrant_s_; }
  // End-to-end runs leave out the candidate plans that they have no time for, to end by then.
  void set_deadline(double deadline_s) { deadline_s_ = deadline_s; }

  // Each gives nothing if no candidate plan runs, or on a stop. `run_s` is the length of each end-to-end run.
  // Times the leader alone.
  std::optional<Verdict> open(double run_s);
  // Times the untuned network, and each layout as it stands.
  std::optional<Verdict> survey(double run_s);
  // Tries the kernels that have no time yet, in up to so many end-to-end runs.
  std::optional<Verdict> review(double run_s, int end_to_end_runs);
  // A fresh figure, beside the untuned network and each single layout.
  std::optional<Verdict> conclude(double run_s);

  // Why the last candidate plan that failed did.
  [[nodiscard]] const std::string& fault() const { return fault_; }

private:
  // How many candidate plans there is time for, up to `maximum`, if so many others must run too.
  [[nodiscard]] std::size_t affordable(std::size_t maximum, int others) const;
  // The leader comes first in what this gives.
  std::vector<Timing> end_to_end_run(std::vector<CandidatePlan>& rivals, double run_s);
  std::optional<Verdict> decide(std::vector<CandidatePlan> rivals, double run_s);
  void disqualify(const CandidatePlan& candidate_plan, const std::string& fault);
  [[nodiscard]] Verdict crown(CandidatePlan winner, const Timing& timing, const Timing& leaders);

  Candidates& candidates_;
  NetworkRunner& network_runner_;
  const Network& network_;
  CandidatePlan leader_;
  std::function<void(const std::string&)> warn_;
  std::stop_token stop_;
  std::optional<double> leader_s_;
  double entrant_s_ = 0;
  double deadline_s_ = HUGE_VAL;
  std::string fault_;
};

} // namespace ridgeline::network
