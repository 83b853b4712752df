// Decides how long to time a config in turn with the best so far, and what came of it. It sees only numbers,
// so it serves any device and needs none to be tested.
#pragma once

#include <cmath>
#include <vector>

namespace ridgeline::measure {

class PairedTiming {
public:
  // A `repeat` above 0 fixes the number of pairs.
  explicit PairedTiming(int repeat) : repeat_(repeat) {}

  // One call's time for each, and the wall time that the pair took.
  void add(double candidate_s, double control_s, double spent_s);
  [[nodiscard]] bool is_over() const;

  // Whether the candidate is clearly the faster.
  [[nodiscard]] bool is_won() const;
  // The candidate's time on the study's scale, where the control's is `best_s`. A winner's is under that, but
  // not under `min_s`, which another control may give.
  [[nodiscard]] double time_s(double best_s, double min_s = 0) const;
  // The candidate's time over the control's. Only a clear win goes under 1: otherwise each lucky draw among
  // equal configs would lower the best time a little, for ever.
  [[nodiscard]] double ratio() const;
  // Half the 95% interval of the ratio, as a share of it.
  [[nodiscard]] double interval() const;

private:
  int repeat_;
  std::vector<double> log_ratios_;
  double spent_s_ = 0;
};

} // namespace ridgeline::measure
