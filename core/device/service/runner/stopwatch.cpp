#include "core/device/service/runner/stopwatch.h"

#include "core/base/clock.h"
#include "core/device/measure/workers/statistics.h"
#include "core/device/service/range.h"
#include "core/device/service/serve.h"

#include <algorithm>
#include <cmath>

namespace ridgeline::measure {
namespace {

// Long enough to swamp the clock, and short enough that most samples meet no interrupt.
constexpr double usual_sample_s = 400e-6;
// Past this, what the previous kernel left in the caches no longer matters.
constexpr double longest_warmed_s = 5e-3;
// Sleeping threads and idle vector units take this long to come up to speed.
constexpr double wake_up_s = 1.5e-3;
// The caches have settled after so many samples in a row that do not beat the fastest by this ratio.
constexpr int settled_samples = 5;
constexpr double settling_ratio = 0.95;
constexpr double max_calls = 1e9;

} // namespace

Stopwatch::Stopwatch(const TimingOptions& options, Harness& harness, const Target& target)
    : options_(options), harness_(harness), threads_(target.threads),
      is_on_host_(!target.gpu || target.gpu->is_cpu), retakes_(now_s()) {}

void Stopwatch::switch_to(Contender& contender) {
  // Our kernels share one pool, so its threads stay awake from one to the next.
  if (current_ != nullptr && current_ != &contender && (current_->is_vendor || contender.is_vendor) &&
      threads_ > 1) {
    finish();
  }
  current_ = &contender;
}

void Stopwatch::finish() {
  if (current_ != nullptr && threads_ > 1) {
    current_->runnable->rest();
  }
  current_ = nullptr;
  spread_.reset();
}

double Stopwatch::time_calls(Contender& contender, std::int64_t calls, bool cold) {
  const std::int64_t batch = harness_.restores() ? 1 : calls;
  double total_s = 0;
  for (std::int64_t done = 0; done < calls; done += batch) {
    harness_.restore();
    if (cold) {
      harness_.flush_caches();
      contender.runnable->flush_from_caches();
    }
    const Timeout timeout(options_.timeout_s);
    const Range range(contender.is_vendor ? "Vendor library" : "Kernel");
    total_s += contender.runnable->time_s(batch);
  }
  return std::max(total_s, 1e-9);
}

template <typename Calls>
double Stopwatch::watched(Contender& contender, Calls calls) {
  if (is_on_host_) {
    watch_.begin();
  }
  const double time_s = calls();
  contender.is_disturbed = is_on_host_ && watch_.was_disturbed(threads_ > 1 && !contender.is_vendor);
  return time_s;
}

double Stopwatch::call_once(Contender& contender) {
  switch_to(contender);
  return contender.latest_s = watched(contender, [&] { return time_calls(contender, 1); });
}

void Stopwatch::warm_up(Contender& contender, double time_s) {
  if (contender.latest_s < longest_warmed_s) {
    const Range range("Warm up");
    const double end_s = now_s() + time_s;
    do {
      time_calls(contender, 1);
    } while (now_s() < end_s);
  }
}

void Stopwatch::settle(Contender& contender, const Contender& control) {
  if (!is_on_host_ || options_.repeat > 0 || options_.flush_cache || contender.latest_s >= longest_warmed_s) {
    return;
  }
  const Range range("Warm up");
  switch_to(contender);
  const double end_s = std::min(now_s() + longest_stint_s, deadline_s_);
  double fastest_s = HUGE_VAL;
  for (int level = 0;
       level < settled_samples && settling_ratio * fastest_s > control.latest_s && now_s() < end_s;) {
    const double time_s = watched(contender, [&] { return attempt(contender); });
    level = time_s < settling_ratio * fastest_s ? 0 : level + 1;
    fastest_s = std::min(fastest_s, time_s);
  }
}

double Stopwatch::sample(Contender& contender) {
  const Range sampling("Sample");
  const bool asleep =
      current_ != &contender && (current_ == nullptr || current_->is_vendor || contender.is_vendor);
  const bool switched = current_ != &contender;
  switch_to(contender);
  // Not in `call_once`: the first call starts a library's threads, which would inherit the caller's one core.
  if (contender.is_vendor && threads_ > 1 && !spread_) {
    spread_.emplace();
  }
  if (switched) {
    warm_up(contender, asleep ? wake_up_s : 0);
  }
  // Whoever fixes both counts, as for a profiler, gets just those calls.
  const bool may_retake = options_.number == 0 || options_.repeat == 0;
  for (double fastest_s = HUGE_VAL, start_s = now_s();;) {
    const double time_s = watched(contender, [&] { return attempt(contender); });
    if (!contender.is_disturbed) {
      return contender.clean_s.emplace_back(time_s);
    }
    contender.latest_s = fastest_s = std::min(fastest_s, time_s);
    const double end_s = now_s();
    if (!may_retake || !has_time(time_s) ||
        !retakes_.allows_another(end_s - std::exchange(start_s, end_s), end_s)) {
      ++disturbed_count_;
      return fastest_s;
    }
    warm_up(contender, 0); // The other work has had the caches.
  }
}

double Stopwatch::attempt(Contender& contender) {
  const double min_s = options_.min_repeat_ms * 1e-3;
  if (options_.flush_cache) {
    double total_s = 0;
    int calls = 0;
    for (; calls < std::max(options_.number, 1) || total_s < min_s; ++calls) {
      total_s += time_calls(contender, 1, true);
    }
    return contender.latest_s = total_s / calls;
  }
  const double wanted_s =
      std::max(1.05 * min_s, options_.number > 0 || harness_.restores() ? 0 : usual_sample_s);
  while (true) {
    const double calls =
        std::clamp(std::ceil(wanted_s / contender.latest_s), std::max<double>(options_.number, 1),
                   std::max<double>(options_.number, max_calls));
    const double total_s = time_calls(contender, static_cast<std::int64_t>(calls));
    contender.latest_s = total_s / calls;
    if (total_s >= std::max(min_s, wanted_s / 2) || calls >= max_calls) {
      return contender.latest_s;
    }
  }
}

double Stopwatch::settled_sample(Contender& contender, double stint_s) {
  std::vector<double> samples;
  std::vector<double> earlier = std::exchange(contender.clean_s, {});
  const double end_s = now_s() + stint_s;
  do {
    samples.push_back(sample(contender));
  } while (now_s() + samples.back() < end_s);
  contender.is_disturbed = contender.clean_s.empty();
  if (!contender.is_disturbed) {
    samples = std::move(contender.clean_s);
  }
  samples.erase(samples.begin(), samples.begin() + std::ssize(samples) / 2);
  const double time_s = median(samples);
  contender.clean_s = std::move(earlier);
  return contender.is_disturbed ? time_s : contender.clean_s.emplace_back(time_s);
}

} // namespace ridgeline::measure
