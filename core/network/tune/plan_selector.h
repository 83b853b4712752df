// Keeps the fastest lineup of a network, by racing it from end to end against those that the roster offers.
#pragma once

#include "core/network/tune/candidates.h"
#include "core/network/run/network_runner.h"

#include <cmath>

namespace ridgeline::network {

struct Verdict {
  Timing timing;     // Of the leader, in its last heat.
  double time_s = 0; // A measured ratio to the first leader's, times that one's first time.
  double ci_s = 0;
  std::map<std::string, double> alternatives_s; // Of a final one.
};

class Judge {
public:
  Judge(Roster& roster, Track& track, const Network& network, Lineup first,
        std::function<void(const std::string&)> warn, std::stop_token stop);

  [[nodiscard]] const Lineup& leader() const { return leader_; }

  // What one more lineup in a heat costs.
  [[nodiscard]] double entrant_s() const { return entrant_s_; }
  // Heats leave out the lineups that they have no time for, to end by then.
  void set_deadline(double deadline_s) { deadline_s_ = deadline_s; }

  // Each gives nothing if no lineup runs, or on a stop. `heat_s` is the length of each heat.
  // Times the leader alone.
  std::optional<Verdict> open(double heat_s);
  // Times the untuned network, and each layout as it stands.
  std::optional<Verdict> survey(double heat_s);
  // Tries the kernels that have no time yet, in up to so many heats.
  std::optional<Verdict> review(double heat_s, int heats);
  // A fresh figure, beside the untuned network and each single layout.
  std::optional<Verdict> conclude(double heat_s);

  // Why the last lineup that failed did.
  [[nodiscard]] const std::string& fault() const { return fault_; }

private:
  // How many lineups there is time for, up to `most`, if so many others must run too.
  [[nodiscard]] std::size_t affordable(std::size_t most, int others) const;
  // The leader comes first in what this gives.
  std::vector<Timing> heat(std::vector<Lineup>& rivals, double heat_s);
  std::optional<Verdict> decide(std::vector<Lineup> rivals, double heat_s);
  void disqualify(const Lineup& lineup, const std::string& fault);
  [[nodiscard]] Verdict crown(Lineup winner, const Timing& timing, const Timing& leaders);

  Roster& roster_;
  Track& track_;
  const Network& network_;
  Lineup leader_;
  std::function<void(const std::string&)> warn_;
  std::stop_token stop_;
  std::optional<double> leader_s_;
  double entrant_s_ = 0;
  double deadline_s_ = HUGE_VAL;
  std::string fault_;
};

} // namespace ridgeline::network
