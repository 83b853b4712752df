// The vendor library's time, as a ratio to a kernel's that is timed in turn with it. Only pairs of
// undisturbed samples count, since a library whose threads wait for each other can take hundreds of times as
// long when one of them loses its core.
#pragma once

#include "core/device/measure/workers/messages.h"
#include "core/device/service/runner/stopwatch.h"

#include <cmath>

namespace ridgeline::measure {

class VendorTiming {
public:
  // Takes the latest sample of each.
  void add(const Contender& vendor, double vendor_s, const Contender& kernel, double kernel_s);
  // Before it is timed beside another kernel.
  void clear() { log_ratios_.clear(); }

  // Whether its time should be measured again before it is believed, since it is far from the last that was
  // reported.
  [[nodiscard]] bool is_surprising(double kernel_time_s) const;
  // On the scale where the kernel takes `kernel_time_s`. It reports nothing from one pair, which has no
  // interval, or if the interval is wide and the last report's was narrower.
  void report(double kernel_time_s, Calibration& calibration);

private:
  std::vector<double> log_ratios_;
  std::optional<double> reported_s_;
  double reported_interval_ = HUGE_VAL;
};

} // namespace ridgeline::measure
