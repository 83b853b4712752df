#include "core/device/measure/workers/runner.h"

#include "core/base/clock.h"
#include "core/base/units.h"

#include <fmt/core.h>

#include <cmath>
#include <cstdlib>

namespace ridgeline::measure {
namespace {

constexpr const char* gpu_profiler_variable = "CUDA_INJECTION64_PATH";

std::vector<std::string> environment_of(const RunnerSetup& setup, const std::vector<std::string>& profiler) {
  std::vector<std::string> environment = vendor_environment(setup.target.threads);
  environment.insert(environment.end(), profiler.begin(), profiler.end());
  // CUPTI serves one client in a process.
  if (setup.reads_counters) {
    std::erase_if(environment,
                  [](const std::string& each) { return each.starts_with(gpu_profiler_variable); });
    environment.emplace_back(gpu_profiler_variable);
  }
  return environment;
}

} // namespace

// The vendor libraries get the study's threads. Once idle, those spin for about a millisecond: long enough
// for back-to-back calls, and short enough to be asleep before our own kernels are timed. A bare name is
// unset, since the user's setting would spoil the times.
std::vector<std::string> vendor_environment(int threads) {
  return {fmt::format("OMP_NUM_THREADS={}", threads),
          fmt::format("OPENBLAS_NUM_THREADS={}", threads),
          "GOMP_SPINCOUNT=20000",
          "KMP_BLOCKTIME=1",
          "OPENBLAS_THREAD_TIMEOUT=21",
          "OPENBLAS_CORETYPE",
          "OMP_PROC_BIND",
          "OMP_PLACES",
          "GOMP_CPU_AFFINITY",
          "CUDA_LAUNCH_BLOCKING"};
}

Runner::Runner(RunnerSetup setup, const std::vector<std::string>& profiler)
    : setup_(std::move(setup)), worker_(setup_.target.gpu ? "ridgeline-gpu-runner" : "ridgeline-runner",
                                        environment_of(setup_, profiler)),
      is_profiled_(!profiler.empty() || std::getenv(gpu_profiler_variable) != nullptr) {}

// A profiler gets CUPTI's last records only if the process exits by itself.
Runner::~Runner() {
  if (setup_.target.gpu && is_profiled_) {
    worker_.retire();
  }
}

double Runner::patience_s(double kernels) const {
  return 60 + kernels * setup_.timing.timeout_s * (setup_.timing.repeat + 8);
}

std::string Runner::cause_of(const Reply& reply) const {
  return reply.kind == Reply::Kind::timed_out
             ? "the kernel ran for longer than " + format_time(setup_.timing.timeout_s) +
                   "; --timeout raises that limit"
             : reply.body;
}

// After some errors a GPU refuses every call of that process, and they cannot all be told from the others.
std::optional<Reply> Runner::ask(Verb verb, std::string_view body, double patience_s, const Limit& limit) {
  std::optional<Reply> reply = worker_.ask(verb, body, patience_s, limit);
  if (reply && reply->kind != Reply::Kind::done && setup_.target.gpu) {
    worker_.kill();
  }
  return reply;
}

std::optional<std::string> Runner::start(const Limit& limit) {
  if (worker_.is_up()) {
    return check_;
  }
  const double start_s = now_s();
  auto reply = ask(Verb::set_up, wire::encode(setup_), HUGE_VAL, limit);
  if (!reply) {
    return std::nullopt;
  }
  if (reply->kind != Reply::Kind::done) {
    worker_.kill();
    if (reply->kind == Reply::Kind::failed || setup_.reference_name.empty()) {
      throw WorkError(reply->body);
    }
    throw WorkError(setup_.reference_name + " failed: " + cause_of(*reply));
  }
  if (widens_ && !setup_.reference_image.empty()) {
    reply = ask(Verb::widen, "", patience_s(2), limit);
    // A reference that crashes or hangs on wider inputs needs the usual range.
    if (!reply || reply->kind != Reply::Kind::done) {
      worker_.kill();
      widens_ = !reply;
      return reply ? start(limit) : std::nullopt;
    }
  }
  start_cost_s_ = now_s() - start_s;
  if (!vendor_.empty()) {
    static_cast<void>(ask(Verb::baseline, vendor_, patience_s(2), limit));
  }
  if (best_ && worker_.is_up()) {
    static_cast<void>(ask(Verb::adopt, wire::encode(*best_), patience_s(1), limit));
  }
  check_ = reply->body;
  if (worker_.is_up() || reached(limit)) {
    return worker_.is_up() ? std::optional(check_) : std::nullopt;
  }
  // Carry on without whichever of them failed.
  if (std::exchange(vendor_, {}).empty()) {
    best_.reset();
  }
  return start(limit);
}

Baseline Runner::baseline(const Limit& limit) {
  auto reply = start(limit) ? ask(Verb::baseline, "", patience_s(2), limit) : std::nullopt;
  if (reply && reply->kind != Reply::Kind::done) {
    // A vendor library crashed or timed out. No library has this name, so this asks for the peak alone.
    reply = start(limit) ? ask(Verb::baseline, "none", patience_s(1), limit) : std::nullopt;
  }
  Baseline result =
      reply && reply->kind == Reply::Kind::done ? wire::decode<Baseline>(reply->body) : Baseline();
  vendor_ = result.vendor;
  return result;
}

void Runner::adopt(AdoptRequest best, const Limit& limit) {
  if (start(limit)) {
    static_cast<void>(ask(Verb::adopt, wire::encode(best), patience_s(1), limit));
  }
  best_ = std::move(best);
}

std::optional<Measurement> Runner::measure(const std::string& image, const Limit& limit) {
  if (!start(limit)) {
    return std::nullopt;
  }
  // The runner stops sampling at the deadline. Killing it would cost a restart, so it is given that long to
  // finish.
  Limit lenient = limit;
  if (limit.deadline_s) {
    lenient.deadline_s = *limit.deadline_s + start_cost_s_ + (best_ ? 2 * best_->time_s : 0);
  }
  const double start_s = now_s();
  const auto reply = ask(
      Verb::measure, wire::encode(MeasureRequest{image, limit.deadline_s ? limit.deadline_s : limit.hurry_s}),
      patience_s(2), lenient);
  if (!reply) {
    return std::nullopt;
  }
  if (reply->kind == Reply::Kind::done) {
    auto measurement = wire::decode<Measurement>(reply->body);
    if (measurement.is_best) {
      best_ = AdoptRequest{image, measurement.time_s};
    }
    return measurement;
  }
  return Measurement{.status =
                         reply->kind == Reply::Kind::timed_out ? Status::run_timeout : Status::run_error,
                     .log = cause_of(*reply),
                     .check_s = now_s() - start_s};
}

std::optional<RaceReply> Runner::race_once(const RaceRequest& request, const std::stop_token& stop) {
  const double patience =
      request.end_s - now_s() + patience_s(static_cast<double>(request.images.size()) + 2);
  const auto reply = start({stop}) ? ask(Verb::race, wire::encode(request), patience, {stop}) : std::nullopt;
  return reply && reply->kind == Reply::Kind::done ? std::optional(wire::decode<RaceReply>(reply->body))
                                                   : std::nullopt;
}

std::optional<RaceReply> Runner::race(const RaceRequest& request, const std::stop_token& stop) {
  std::optional<RaceReply> reply = race_once(request, stop);
  if (reply || request.images.size() == 1) {
    return reply;
  }
  // Each runs alone, briefly, to show which of them it was.
  RaceRequest again{.end_s = request.end_s, .is_final = request.is_final};
  std::vector<std::size_t> survivors;
  for (std::size_t i = 0; i < request.images.size(); ++i) {
    if (race_once({{request.images[i]}, now_s(), request.is_final}, stop)) {
      survivors.push_back(i);
      again.images.push_back(request.images[i]);
    }
  }
  reply = survivors.empty() ? std::nullopt : race_once(again, stop);
  for (std::size_t place = 0; reply && place < reply->placings.size(); ++place) {
    reply->placings[place].image = survivors.at(reply->placings[place].image);
  }
  for (std::size_t i = 0; reply && i < reply->rejections.size(); ++i) {
    reply->rejections[i].image = survivors.at(reply->rejections[i].image);
  }
  return reply;
}

} // namespace ridgeline::measure
