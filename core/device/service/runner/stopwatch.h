// Takes timing samples of kernels and vendor libraries, as the timing options say.
#pragma once

#include "core/base/clock.h"
#include "core/device/service/disturbance.h"
#include "core/device/service/runner/harness.h"
#include "core/device/service/runner/thread_spread.h"
#include "core/space/trial/trial.h"

#include <cmath>

namespace ridgeline::measure {

// Data that fill the last cache take about this long to settle there.
inline constexpr double longest_stint_s = 0.016;

struct Contender {
  std::shared_ptr<Runnable> runnable;
  bool is_vendor = false;
  double latest_s = 0;         // One call's time when it was last run.
  bool is_disturbed = false;   // Other work spoilt that time.
  std::vector<double> clean_s; // Its undisturbed samples, until they are taken from here.
};

class Stopwatch {
public:
  Stopwatch(const TimingOptions& options, Harness& harness, const Target& target);

  [[nodiscard]] const TimingOptions& options() const { return options_; }
  // Whether a single call, as it comes, is what the options call a sample.
  [[nodiscard]] bool takes_single_calls() const {
    return options_.number <= 1 && options_.min_repeat_ms == 0 && !options_.flush_cache;
  }

  // After this time, a disturbed sample is not taken again.
  void set_deadline(double deadline_s) { deadline_s_ = deadline_s; }
  [[nodiscard]] bool has_time(double time_s) const { return now_s() + time_s < deadline_s_; }
  // How many samples have had to stand although they were disturbed, since this was last asked.
  [[nodiscard]] int take_disturbed_count() { return std::exchange(disturbed_count_, 0); }

  // Both give one call's time. A disturbed sample is taken again while there is time, and else the fastest
  // attempt stands.
  double call_once(Contender& contender);
  double sample(Contender& contender);
  // The median of the samples in the second half of `stint_s`, by when the caches hold what they would in a
  // long run.
  double settled_sample(Contender& contender, double stint_s);
  // Checking a kernel's answer pushes its data out of the caches, and L3 takes many calls to hold them again.
  // This calls it until it is level with `control`, or stops getting faster.
  void settle(Contender& contender, const Contender& control);
  // Sends all threads to sleep. Call it before anything that was last timed is destroyed.
  void finish();

private:
  void switch_to(Contender& contender);
  void warm_up(Contender& contender, double time_s);
  double attempt(Contender& contender);
  template <typename Calls>
  double watched(Contender& contender, Calls calls);
  double time_calls(Contender& contender, std::int64_t calls, bool cold = false);

  TimingOptions options_;
  Harness& harness_;
  int threads_;
  bool is_on_host_; // A GPU keeps its own time.
  DisturbanceWatch watch_;
  RetakeAllowance retakes_;
  double deadline_s_ = HUGE_VAL;
  int disturbed_count_ = 0;
  Contender* current_ = nullptr;
  std::optional<ThreadSpread> spread_; // While a vendor library is current.
};

} // namespace ridgeline::measure
