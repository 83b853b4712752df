// The runner: loads kernels, checks their answers and times them. docs/measuring.md gives the policy.
#include "core/base/clock.h"
#include "core/measure/device_lock.h"
#include "core/measure/duel.h"
#include "core/measure/service/answers.h"
#include "core/measure/service/race.h"
#include "core/measure/service/range.h"
#include "core/measure/service/serve.h"
#include "core/measure/statistics.h"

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
constexpr std::size_t usual_samples = 9;
constexpr double few_samples_s = 0.05;
constexpr int peak_samples = 16;
constexpr double finalist_ratio = 1.1;
constexpr double brief_call_s = 1e-3;

// Up to `usual_samples`, or fewer if they are slow.
bool wants_more(std::size_t samples, int repeat, double start_s) {
  return repeat > 0 ? samples < static_cast<std::size_t>(repeat)
                    : samples < 2 || (samples < usual_samples && now_s() - start_s < few_samples_s);
}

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
  RunService(const RunnerSetup& setup, std::unique_ptr<Rig> rig)
      : setup_(setup), rig_(std::move(rig)), stopwatch_(setup.timing, *rig_, setup.target.threads),
        answers_(setup, *rig_, stopwatch_),
        lock_(setup.target.gpu && !setup.target.gpu->is_processor ? setup.device : "cpu") {}

  [[nodiscard]] std::string method() const { return rig_->workload().method(); }
  void widen() { rig_->widen(); }

  // Keeps the fastest library that gives the right answer, among those with this name if one is given.
  Baseline baseline(std::string_view only) {
    Baseline result;
    for (std::unique_ptr<Vendor>& library :
         only == "none" ? std::vector<std::unique_ptr<Vendor>>() : rig_->vendors()) {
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
    result.vendor_time_s = vendor_.runnable ? std::optional(vendor_time_s_) : std::nullopt;
    const Span span(lock_, stopwatch_);
    if (const double peak = raise_peak(peak_samples); peak > 0) {
      result.peak_gflops = peak;
    }
    return result;
  }

  void adopt(const AdoptRequest& request) {
    Contender kernel = load(request.image);
    const Span span(lock_, stopwatch_);
    if (!answers_.check(kernel).fault) {
      stopwatch_.sample(kernel);
      crown(kernel, request.time_s);
    }
  }

  Measurement measure(const MeasureRequest& request) {
    Contender kernel;
    const Span span(lock_, stopwatch_);
    const double start_s = now_s();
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
      result = best_.runnable ? time_against_best(kernel, request.deadline_s.value_or(HUGE_VAL))
                              : time_first(kernel);
      result.metrics = rig_->metrics(*kernel.runnable, result.time_s);
    }
    const double timed_s = now_s();
    // A user's config is checked as a leader if it could reach the final race, or if that costs little.
    if (!verdict.fault &&
        (result.is_best ||
         (setup_.harness && result.time_s < finalist_ratio * best_time_s_ + brief_call_s))) {
      verdict.fault = leader_fault(kernel, request.image);
    }
    if (verdict.fault) {
      result = {.status = Status::wrong_answer, .log = std::move(*verdict.fault)};
    }
    if (verdict.relative_error) {
      result.metrics[relative_error_metric] = *verdict.relative_error;
    }
    if (result.is_best) {
      crown(kernel, result.time_s);
    }
    result.check_s = (checked_s - start_s) + (now_s() - timed_s);
    result.measure_s = timed_s - checked_s;
    if (result.is_best) {
      raise_peak(1);
    }
    return result;
  }

  RaceReply race(const RaceRequest& request) {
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
      if (auto fault = answers_.check(entrants.emplace_back(load(request.images[i]))).fault) {
        reject(entrants.size() - 1, "on a later call, " + *fault);
      }
    }
    RaceReply reply;
    while (reply.placings.empty() && !entrants.empty()) {
      reply = run_race(stopwatch_, entrants, vendor_.runnable ? &vendor_ : nullptr, request.end_s);
      const std::size_t winner = reply.placings.front().image;
      std::optional<std::string> fault = leader_fault(entrants[winner], request.images[images[winner]]);
      if (fault || (fault = answers_.whole_fault(entrants[winner]))) {
        reject(winner, *fault);
        reply = {};
      }
    }
    reply.rejections = std::move(rejections);
    for (Placing& placing : reply.placings) {
      placing.image = images[placing.image];
    }
    stopwatch_.finish();
    reply.peak_gflops = raise_peak(2);
    return reply;
  }

private:
  // The peak is the best sample so far. They are spread over the study, since a virtual machine's cores can
  // run at half speed for a second on end.
  double raise_peak(int samples) {
    const Range range("Measure the peak");
    for (int i = 0; i < samples; ++i) {
      peak_gflops_ = std::max(peak_gflops_, rig_->sample_peak_gflops());
    }
    rig_->rest();
    return peak_gflops_;
  }

  Contender load(const std::string& image) {
    const Range range("Load");
    const Timeout timeout(setup_.timing.timeout_s);
    return {rig_->load(image)};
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

  void crown(Contender& kernel, double time_s) {
    stopwatch_.finish();
    if (best_.runnable && !has_anchor()) {
      anchor_ = std::move(best_);
      anchor_time_s_ = best_time_s_;
    }
    best_ = std::move(kernel);
    best_time_s_ = time_s;
  }

  // Samples `contender` a few times, in turn with `control` if that is loaded, and gives its time on the
  // scale where the control's is `control_s`.
  double time_beside(Contender& contender, Contender& control, double control_s, std::vector<double>& own) {
    std::vector<double> theirs;
    for (const double start_s = now_s(); wants_more(own.size(), setup_.timing.repeat, start_s);) {
      own.push_back(stopwatch_.sample(contender));
      if (control.runnable) {
        theirs.push_back(stopwatch_.sample(control));
      }
    }
    return theirs.empty() ? median(own) : control_s * std::exp(median(log_ratios(own, theirs)));
  }

  double time_with_vendor(Contender& contender, std::vector<double>& own) {
    const double time_s = time_beside(contender, vendor_, vendor_time_s_, own);
    return std::max(time_s, std::ranges::min(own));
  }

  bool replaces_vendor(Contender& rival) {
    std::vector<double> samples;
    const double time_s = time_with_vendor(rival, samples);
    const bool faster = !vendor_.runnable || time_s < vendor_time_s_;
    vendor_time_s_ = faster ? time_s : vendor_time_s_;
    return faster;
  }

  Measurement time_first(Contender& kernel) {
    Measurement result{.is_best = true};
    result.time_s = time_with_vendor(kernel, result.samples_s);
    result.ci_s = median_interval(result.samples_s);
    return result;
  }

  Measurement time_against_best(Contender& kernel, double deadline_s) {
    const int repeat = setup_.timing.repeat;
    const bool first_counts = stopwatch_.takes_single_calls() && repeat == 0;
    const auto is_hopeless = [&](double control_s) {
      return kernel.latest_s > hopeless_ratio * control_s + warm_up_s;
    };
    // The machine may have slowed since the best last ran, so only a fresh sample can condemn a config.
    if (first_counts && is_hopeless(best_.latest_s) && is_hopeless(stopwatch_.sample(best_))) {
      return {.time_s = best_time_s_ * kernel.latest_s / best_.latest_s, .samples_s = {kernel.latest_s}};
    }
    Measurement result;
    Duel duel(repeat);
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
      duel.add(own_s, control_s, now_s() - start_s);
    } while (!duel.is_over() && (repeat > 0 || now_s() < deadline_s));
    result.is_best = duel.is_won();
    std::vector<double> unused;
    const bool anchored = result.is_best && has_anchor() && now_s() < deadline_s;
    result.time_s =
        duel.time_s(best_time_s_, anchored ? time_beside(kernel, anchor_, anchor_time_s_, unused) : 0);
    result.ci_s = result.time_s * duel.interval();
    return result;
  }

  RunnerSetup setup_;
  std::unique_ptr<Rig> rig_;
  Stopwatch stopwatch_;
  Answers answers_;
  std::set<std::size_t> leaders_; // The hashes of the images that have passed as leaders.
  DeviceLock lock_;
  Contender vendor_;
  double vendor_time_s_ = 0;
  Contender best_;
  double best_time_s_ = 0;
  // An early best. Two kernels can each win in some state of the machine, so a chain of
  // wins alone would lower the time without end.
  Contender anchor_;
  double anchor_time_s_ = 0;
  double peak_gflops_ = 0;
};

} // namespace

int serve_runs(std::unique_ptr<Rig> (*make_rig)(const RunnerSetup&)) {
  std::unique_ptr<RunService> service;
  return serve([&](Verb verb, std::string_view body) -> std::string {
    if (verb == Verb::set_up) {
      const auto setup = wire::decode<RunnerSetup>(body);
      service = std::make_unique<RunService>(setup, make_rig(setup));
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
