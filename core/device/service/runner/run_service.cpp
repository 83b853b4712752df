// The runner: loads kernels, checks their answers and times them. docs/measuring.md gives the policy.
#include "core/base/clock.h"
#include "core/device/measure/workers/device_lock.h"
#include "core/device/measure/workers/paired_timing.h"
#include "core/device/measure/workers/statistics.h"
#include "core/device/service/range.h"
#include "core/device/service/runner/check/answers.h"
#include "core/device/service/runner/race.h"
#include "core/device/service/serve.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <set>

namespace ridgeline::measure {
namespace {

// A first call is cold, so it must lose by this much, and by more than warming up can cost, to be the only
// one.
constexpr double hopeless_ratio = 1.5;
constexpr double warm_up_s = 1e-3;
// With a fixed number of samples, a config that stays this far behind needs only one of the control's.
constexpr double behind_ratio = 1.15;
// A first call this long is as good as any other.
constexpr double long_call_s = 0.02;
// In a call this long, what the caches held before it hardly matters, and one sample is a fair first figure.
constexpr double very_long_call_s = 0.2;
constexpr std::size_t usual_samples = 9;
constexpr double few_samples_s = 0.05;
constexpr int peak_samples = 16;
// The best gets stints at most this often, and for at most this share of the time.
constexpr double min_stints_interval_s = 0.5;
constexpr double stints_share = 0.04;
constexpr double stint_calls = 24;
// Comparing with the libraries takes about a third of so many calls, so a budget with room for fewer leaves
// them out.
constexpr double vendor_calls = 40;
constexpr double finalist_ratio = 1.1;
constexpr double brief_call_s = 1e-3;

// Holds the device, and leaves no thread spinning afterwards.
class Span {
public:
  Span(DeviceLock& lock, Stopwatch& stopwatch) : lock_(lock), stopwatch_(stopwatch) {}
  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;
  ~Span() { stopwatch_.finish(); }

private:
  std::lock_guard<DeviceLock> lock_;
  Stopwatch& stopwatch_;
};

class RunService {
public:
  RunService(const RunnerSetup& setup, std::unique_ptr<Harness> harness)
      : setup_(setup), harness_(std::move(harness)), stopwatch_(setup.timing, *harness_, setup.target),
        answers_(setup, *harness_, stopwatch_),
        lock_(setup.target.gpu && !setup.target.gpu->is_cpu ? setup.device : "cpu") {}

  [[nodiscard]] std::string method() const { return harness_->workload().method(); }
  void widen() { harness_->widen(); }

  // Keeps the fastest library that gives the right answer, among those with this name if one is given.
  Baseline baseline(std::string_view only) {
    Baseline result;
    if (const Span span(lock_, stopwatch_); raise_peak(peak_samples) > 0) {
      result.peak_gflops = peak_gflops_;
    }
    const bool has_time =
        peak_gflops_ == 0 || vendor_calls * 1e-9 * setup_.flops / peak_gflops_ < setup_.budget_s;
    for (std::unique_ptr<Vendor>& library :
         only == "none" || !has_time ? std::vector<std::unique_ptr<Vendor>>() : harness_->vendors()) {
      if (!only.empty() && library->name() != only) {
        continue;
      }
      const std::string name = library->name();
      Contender rival{std::move(library), true};
      const Span span(lock_, stopwatch_);
      if (!answers_.check(rival).fault && replaces_vendor(rival)) {
        stopwatch_.finish();
        vendor_ = std::move(rival);
        result.vendor = name;
      }
    }

    return result;
  }

  void adopt(const AdoptRequest& request) {
    Contender kernel = load(request.image);
    const Span span(lock_, stopwatch_);
    if (!answers_.check(kernel).fault) {
      stopwatch_.sample(kernel);
      crown(kernel, request.image, request.time_s);
    }
  }

  Measurement measure(const MeasureRequest& request) {
    Contender kernel;
    const Span span(lock_, stopwatch_);
    const double start_s = now_s();
    stopwatch_.set_deadline(request.deadline_s.value_or(HUGE_VAL));
    static_cast<void>(stopwatch_.take_disturbed_count());
    tensor::Verdict verdict;
    try {
      kernel = load(request.image);
      verdict = answers_.check(kernel);
    } catch (const OverLimit& error) {
      return {.status = Status::invalid, .log = error.what()};
    }
    const double checked_s = now_s();
    Measurement result;
    if (!verdict.fault) {
      result = best_.runnable ? time_against_best(kernel) : time_first(kernel);
      result.metrics = harness_->metrics(*kernel.runnable, result.time_s);
      if (const int disturbed = stopwatch_.take_disturbed_count(); disturbed > 0) {
        result.metrics[disturbed_metric] = disturbed;
      }
    }
    const double timed_s = now_s();
    // A user's config is checked as a leader if it could reach the final race, or if that costs little.
    if (!verdict.fault &&
        (result.is_best ||
         (setup_.test_data && result.time_s < finalist_ratio * best_time_s_ + brief_call_s))) {
      verdict.fault = leader_fault(kernel, request.image);
    }
    if (verdict.fault) {
      result = {.status = Status::wrong_answer, .log = std::move(*verdict.fault)};
    }
    if (verdict.relative_error) {
      result.metrics[relative_error_metric] = *verdict.relative_error;
    }
    if (result.is_best) {
      crown(kernel, request.image, result.time_s);
    }
    result.check_s = (checked_s - start_s) + (now_s() - timed_s);
    const double calibrating_s = now_s();
    result.calibration = calibrate();
    result.measure_s = (timed_s - checked_s) + (now_s() - calibrating_s);
    return result;
  }

  RaceReply race(const RaceRequest& request) {
    const double start_s = now_s();
    std::vector<Contender> entrants;
    entrants.reserve(request.images.size());
    std::vector<std::size_t> images;
    std::vector<Rejection> rejections;
    const Span span(lock_, stopwatch_);
    const auto reject = [&](std::size_t entrant, std::string log) {
      stopwatch_.finish();
      rejections.push_back({images[entrant], std::move(log)});
      entrants.erase(entrants.begin() + static_cast<std::ptrdiff_t>(entrant));
      images.erase(images.begin() + static_cast<std::ptrdiff_t>(entrant));
    };
    for (std::size_t i = 0; i < request.images.size(); ++i) {
      images.push_back(i);
      // The best has been checked twice, and a large kernel's working memory takes long to set up again.
      if (best_.runnable && std::hash<std::string>()(request.images[i]) == best_hash_ &&
          leaders_.contains(best_hash_) && best_.latest_s > long_call_s) {
        entrants.push_back(best_);
      } else if (auto fault = answers_.check(entrants.emplace_back(load(request.images[i]))).fault) {
        reject(entrants.size() - 1, "on a later call, " + *fault);
      }
    }
    // Taking disturbed samples again may lengthen a race by half, or by 3% of the budget.
    const double end_s = request.end_s + (request.is_final ? 0 : now_s() - start_s);
    const double check_s = request.is_final ? answers_.whole_check_s() : 0;
    const double grace_s = std::min(std::max(end_s - check_s - now_s(), 0.0) / 2, 0.03 * setup_.budget_s);
    RaceReply reply;
    // The winner is checked before it is timed, so that the timing takes up the error in `check_s`.
    while (reply.placings.empty() && !entrants.empty()) {
      stopwatch_.set_deadline(end_s - check_s + grace_s);
      std::vector<Placing> placings = rank_entrants(stopwatch_, entrants, end_s - check_s);
      const std::size_t winner = placings.front().image;
      std::optional<std::string> fault;
      if (request.is_final && ((fault = leader_fault(entrants[winner], request.images[images[winner]])) ||
                               (fault = answers_.whole_fault(entrants[winner])))) {
        reject(winner, *fault);
        continue;
      }
      stopwatch_.set_deadline(end_s + grace_s);
      reply = time_winner(stopwatch_, std::move(placings), entrants[winner],
                          vendor_.runnable ? &vendor_ : nullptr, vendor_timing_, best_time_s_, end_s);
    }
    reply.rejections = std::move(rejections);
    for (Placing& placing : reply.placings) {
      placing.image = images[placing.image];
    }
    stopwatch_.finish();
    vendor_timing_.clear();
    reply.calibration.peak_gflops = raise_peak(2);
    return reply;
  }

private:
  [[nodiscard]] bool wants_more(std::size_t samples, double start_s) const {
    return setup_.timing.repeat > 0 ? std::cmp_less(samples, setup_.timing.repeat)
                                    : samples == 0 || wants_usual(samples, start_s);
  }

  // Up to `usual_samples`, or fewer if they are slow or the deadline is near.
  [[nodiscard]] bool wants_usual(std::size_t samples, double start_s) const {
    const double spent_s = now_s() - start_s;
    return samples < usual_samples &&
           (spent_s < few_samples_s || (samples < 2 && stopwatch_.has_time(spent_s)));
  }

  // The peak is the best sample so far. They are spread over the study, since a virtual machine's cores can
  // run at half speed for a second on end.
  double raise_peak(int samples) {
    const Range range("Measure the peak");
    for (int i = 0; i < samples; ++i) {
      peak_gflops_ = std::max(peak_gflops_, harness_->sample_peak_gflops());
    }
    harness_->rest();
    return peak_gflops_;
  }

  Contender load(const std::string& image) {
    const Range range("Load");
    const Timeout timeout(setup_.timing.timeout_s);
    return {harness_->load(image)};
  }

  std::optional<std::string> leader_fault(Contender& contender, const std::string& image) {
    const std::size_t hash = std::hash<std::string>()(image);
    std::optional<std::string> fault =
        leaders_.contains(hash) ? std::nullopt : answers_.leader_fault(contender);
    if (!fault) {
      leaders_.insert(hash);
    }
    return fault;
  }

  // One that is far behind the best would be slow to time, and too unlike it to be a fair control.
  [[nodiscard]] bool has_anchor() const { return anchor_.runnable && anchor_time_s_ < 2 * best_time_s_; }

  void crown(Contender& kernel, const std::string& image, double time_s) {
    best_hash_ = std::hash<std::string>()(image);
    stopwatch_.finish();
    if (best_.runnable && !has_anchor()) {
      anchor_ = std::move(best_);
      anchor_time_s_ = best_time_s_;
    }
    best_ = std::move(kernel);
    best_time_s_ = time_s;
    vendor_timing_.clear();
  }

  // Samples `contender` a few times, in turn with `control`, and gives the ratio of their times.
  double ratio_of(Contender& contender, Contender& control) {
    std::vector<double> own;
    std::vector<double> theirs;
    for (const double start_s = now_s(); wants_more(own.size(), start_s);) {
      own.push_back(stopwatch_.sample(contender));
      theirs.push_back(stopwatch_.sample(control));
    }
    control.clean_s.clear();
    return std::exp(median(log_ratios(own, theirs)));
  }

  bool replaces_vendor(Contender& rival) { return !vendor_.runnable || ratio_of(rival, vendor_) < 1; }

  // Times the best for long enough that the caches settle, as a race does, and in turn with the vendor
  // library if there is one.
  void take_stints(Calibration& calibration) {
    const double stint_s =
        setup_.timing.repeat > 0 ? 0 : std::min(stint_calls * best_.latest_s, longest_stint_s);
    const std::vector<double> brief_s = std::exchange(best_.clean_s, {});
    std::size_t stints = 0;
    // A speed-up needs an interval, however few samples the trials take.
    const auto wants_pair = [&, start_s = now_s()] {
      return wants_more(stints, start_s) || wants_usual(stints, start_s);
    };
    for (; vendor_.runnable ? wants_pair() : stints == 0; ++stints) {
      const double own_s = stopwatch_.settled_sample(best_, stint_s);
      if (vendor_.runnable) {
        vendor_timing_.add(vendor_, stopwatch_.settled_sample(vendor_, stint_s), best_, own_s);
      }
    }
    vendor_.clean_s.clear();
    stopwatch_.finish();
    std::ranges::copy(std::exchange(best_.clean_s, brief_s),
                      std::back_inserter(calibration.settled_samples_s));
  }

  Calibration calibrate() {
    Calibration result{.whole_check_s = answers_.whole_check_s()};
    const bool has_use = best_.runnable && (vendor_.runnable ||
                                            (setup_.timing.repeat == 0 && best_.latest_s < longest_stint_s));
    const bool is_put_off = std::exchange(is_calibration_put_off_, false);
    if (const double start_s = now_s();
        !is_put_off && has_use && start_s >= next_stints_s_ && stopwatch_.has_time(4 * best_.latest_s)) {
      take_stints(result);
      if (vendor_timing_.is_surprising(best_time_s_)) {
        take_stints(result);
      }
      vendor_timing_.report(best_time_s_, result);
      raise_peak(peak_gflops_ > 0 ? 1 : 0);
      next_stints_s_ = now_s() + std::max(min_stints_interval_s, (now_s() - start_s) / stints_share);
    }
    // The peak is also sampled whenever a kernel runs faster than ever, so that both are from the machine's
    // best moments. If the kernel then beats it, both are measured again.
    if (!is_put_off && !best_.clean_s.empty() && std::ranges::min(best_.clean_s) < 0.99 * fastest_sample_s_) {
      fastest_sample_s_ = std::ranges::min(best_.clean_s);
      if (const double peak = raise_peak(1); peak > 0 && setup_.flops / fastest_sample_s_ > 1e9 * peak &&
                                             setup_.timing.repeat == 0 &&
                                             stopwatch_.has_time(2 * best_.latest_s)) {
        raise_peak(4);
        stopwatch_.sample(best_);
      }
    }
    result.best_samples_s = std::exchange(best_.clean_s, {});
    result.peak_gflops = peak_gflops_;
    return result;
  }

  // Whether the call that was checked will do as a sample.
  [[nodiscard]] bool first_call_counts(const Contender& kernel) const {
    const bool is_like_a_sample =
        stopwatch_.takes_single_calls() ||
        (setup_.timing.number <= 1 && setup_.timing.min_repeat_ms == 0 && kernel.latest_s > very_long_call_s);
    return is_like_a_sample && setup_.timing.repeat == 0 && !kernel.is_disturbed;
  }

  Measurement time_first(Contender& kernel) {
    Measurement result{.is_best = true};
    // The vendor library and the peak wait for the next trial, so that the first result comes soon.
    is_calibration_put_off_ = setup_.timing.repeat == 0 && kernel.latest_s > very_long_call_s;
    if (is_calibration_put_off_) {
      result.samples_s = {result.time_s =
                              first_call_counts(kernel) ? kernel.latest_s : stopwatch_.sample(kernel)};
      return result;
    }
    if (stopwatch_.takes_single_calls() && setup_.timing.repeat == 0 && kernel.latest_s > long_call_s &&
        !stopwatch_.has_time(8 * kernel.latest_s)) {
      result.samples_s = {result.time_s = kernel.latest_s};
      return result;
    }
    for (const double start_s = now_s(); wants_more(result.samples_s.size(), start_s);) {
      result.samples_s.push_back(stopwatch_.sample(kernel));
    }
    result.time_s = median(result.samples_s);
    result.ci_s = median_interval(result.samples_s);
    return result;
  }

  // Smaller data are back in their caches after one call.
  [[nodiscard]] bool outgrows_l2() const {
    std::size_t bytes = 0;
    for (const Slot& slot : harness_->workload().slots()) {
      bytes += slot.data.size();
    }
    return std::cmp_greater(bytes, setup_.target.l2_bytes);
  }

  Measurement time_against_best(Contender& kernel) {
    if (outgrows_l2()) {
      stopwatch_.settle(kernel, best_);
    }
    const int repeat = setup_.timing.repeat;
    const bool first_counts = first_call_counts(kernel);
    const auto is_hopeless = [&](double control_s) {
      return kernel.latest_s > hopeless_ratio * control_s + warm_up_s;
    };
    // The machine may have slowed since the best last ran, so only a fresh sample can condemn a config.
    if (first_counts && is_hopeless(best_.latest_s) && is_hopeless(stopwatch_.sample(best_))) {
      return {.time_s = best_time_s_ * kernel.latest_s / best_.latest_s, .samples_s = {kernel.latest_s}};
    }
    Measurement result;
    PairedTiming paired_timing(repeat);
    bool reuse_first = first_counts && kernel.latest_s > long_call_s;
    bool is_behind = false;
    do {
      const double start_s = now_s();
      // The order alternates, which cancels a steady drift and halves the switches.
      const bool own_first = is_behind || result.samples_s.size() % 2 == 0;
      const double before_s = own_first ? 0 : stopwatch_.sample(best_);
      const double own_s = std::exchange(reuse_first, false) ? kernel.latest_s : stopwatch_.sample(kernel);
      const double control_s = is_behind ? best_.latest_s : own_first ? stopwatch_.sample(best_) : before_s;
      result.samples_s.push_back(own_s);
      is_behind = repeat > 0 && std::ranges::min(result.samples_s) > behind_ratio * control_s;
      paired_timing.add(own_s, control_s, now_s() - start_s);
    } while (!paired_timing.is_over() && (repeat > 0 || stopwatch_.has_time(kernel.latest_s)));
    result.is_best = paired_timing.is_won();

    const bool anchored = result.is_best && has_anchor() && stopwatch_.has_time(2 * kernel.latest_s);
    result.time_s =
        paired_timing.time_s(best_time_s_, anchored ? anchor_time_s_ * ratio_of(kernel, anchor_) : 0);
    result.ci_s = result.time_s * paired_timing.interval();
    return result;
  }

  RunnerSetup setup_;
  std::unique_ptr<Harness> harness_;
  Stopwatch stopwatch_;
  Answers answers_;
  std::set<std::size_t> leaders_; // The hashes of the images that have passed as leaders.
  DeviceLock lock_;
  Contender vendor_;
  VendorTiming vendor_timing_;
  double next_stints_s_ = 0;
  bool is_calibration_put_off_ = false;
  double fastest_sample_s_ = HUGE_VAL;
  Contender best_;
  std::size_t best_hash_ = 0; // Of its image.
  double best_time_s_ = 0;
  // An early best. Two kernels can each win in some state of the machine, so a chain of wins alone would
  // lower the time without end.
  Contender anchor_;
  double anchor_time_s_ = 0;
  double peak_gflops_ = 0;
};

} // namespace

int serve_runs(std::unique_ptr<Harness> (*make_harness)(const RunnerSetup&)) {
  std::unique_ptr<RunService> service;
  return serve([&](Verb verb, std::string_view body) -> std::string {
    if (verb == Verb::set_up) {
      const auto setup = wire::decode<RunnerSetup>(body);
      service = std::make_unique<RunService>(setup, make_harness(setup));
      return service->method();
    }
    if (!service) {
      throw WorkError("the runner was restarted between two requests");
    }
    switch (verb) {
    case Verb::baseline:
      return wire::encode(service->baseline(body));
    case Verb::widen:
      service->widen();
      return service->method();
    case Verb::adopt:
      service->adopt(wire::decode<AdoptRequest>(body));
      return {};
    case Verb::measure:
      return wire::encode(service->measure(wire::decode<MeasureRequest>(body)));
    case Verb::race:
      return wire::encode(service->race(wire::decode<RaceRequest>(body)));
    default:
      throw InternalError("a runner was asked to build");
    }
  });
}

} // namespace ridgeline::measure
