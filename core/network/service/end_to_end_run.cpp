#include "core/network/service/end_to_end_run.h"

#include "core/base/clock.h"
#include "core/device/measure/workers/device_lock.h"
#include "core/device/measure/workers/statistics.h"
#include "core/device/service/disturbance.h"
#include "core/device/service/serve.h"
#include "core/network/service/session.h"

#include <algorithm>
#include <cmath>
#include <fcntl.h>
#include <mutex>
#include <random>
#include <sys/mman.h>
#include <sys/resource.h>

namespace ridgeline::network {
namespace {

constexpr int min_rounds = 3;
// A turn lasts this long at least. Its first call, which refills the caches and wakes the threads, is not
// timed.
constexpr double turn_s = 0.02;
constexpr double max_warmed_s = 0.05; // A longer call gains nothing from that.
// Whatever disturbs a step slows it, and an end-to-end run has few calls.
constexpr double step_quantile = 0.25;
// Kernels differ in their order of summation, and requantise in f32.
constexpr double real_tolerance = 1e-3; // Of the largest output.
constexpr double whole_tolerance = 0.5; // For the mean difference.

// Aligned as a careful caller's tensors are.
class Buffer {
public:
  explicit Buffer(std::int64_t bytes) : lines_(bytes / sizeof(Line) + 1), bytes_(bytes) {}
  [[nodiscard]] char* data() { return lines_.front().bytes.data(); }
  [[nodiscard]] std::string copy() { return {data(), bytes_}; }

private:
  struct alignas(64) Line {
    std::array<char, 64> bytes;
  };
  std::vector<Line> lines_;
  std::size_t bytes_;
};

// Whole numbers wider than a byte may be indices or masks, so they are 0 or 1.
std::string random_input(const Port& port, std::int64_t batch) {
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  std::string bytes;
  while (std::ssize(bytes) < port.bytes(batch)) {
    bytes +=
        size_of(port.type) == 1
            ? std::string(1, static_cast<char>(random()))
            : bytes_of(port.type, is_real(port.type) ? normal(random) : static_cast<float>(random() % 4 > 0));
  }
  return bytes;
}

bool agree(const Port& port, const std::string& expected, const std::string& got) {
  long double largest = 0;
  long double worst = 0;
  long double sum = 0;
  for (std::size_t at = 0; at < expected.size(); at += size_of(port.type)) {
    if (const long double value = load(port.type, &expected[at]); std::isfinite(value)) {
      const long double difference = std::abs(load(port.type, &got[at]) - value);
      largest = std::max(largest, std::abs(value));
      worst = std::max(worst, difference);
      sum += difference;
    }
  }
  return !std::isnan(sum) &&
         (is_real(port.type) ? worst <= real_tolerance * largest
                             : sum * size_of(port.type) <= whole_tolerance * expected.size());
}

std::span<const char> map_weights(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const std::size_t bytes = std::filesystem::file_size(path);
  const void* start = bytes > 0 ? mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, file.get(), 0) : nullptr;
  if (start == MAP_FAILED) {
    throw WorkError("cannot map the network's weights");
  }
  return {static_cast<const char*>(start), bytes};
}

struct Entrant {
  std::unique_ptr<Session> session;
  Timing timing;
  std::vector<std::vector<std::vector<double>>> steps_s; // For each sequence, step and call.
};

class EndToEndRunner {
public:
  explicit EndToEndRunner(const EndToEndRun& end_to_end_run)
      : run_(end_to_end_run), sequences_(end_to_end_run.packages.front().sequences),
        batch_(end_to_end_run.inputs.empty() ? sequences_.back().batch : end_to_end_run.batch) {
    const std::int64_t room = std::max(batch_, sequences_.front().batch);
    for (const Port& port : end_to_end_run.frame.inputs) {
      const std::string bytes = end_to_end_run.inputs.empty() ? random_input(port, batch_)
                                                              : end_to_end_run.inputs.at(buffers_.size());
      std::ranges::copy(bytes, buffers_.emplace_back(port.bytes(room)).data());
    }
    for (const Port& port : end_to_end_run.frame.outputs) {
      buffers_.emplace_back(port.bytes(room));
    }
    std::ranges::transform(buffers_, std::back_inserter(arguments_), &Buffer::data);
    for (std::size_t i = 0; i < sequences_.size(); ++i) {
      if (!end_to_end_run.inputs.empty() && sequences_[i].batch <= room) {
        timed_.clear();
      }
      if (sequences_[i].batch <= room) {
        timed_.push_back(i);
      }
    }
  }

  RunResult run() {
    const std::span<const char> weights = map_weights(run_.weights_path);
    for (const Package& package : run_.packages) {
      Entrant& entrant = entrants_.emplace_back();
      try {
        {
          const measure::Timeout timeout(run_.open_timeout_s);
          entrant.session = std::make_unique<Session>(run_.frame, package, weights);
        }
        check(entrant);
      } catch (const WorkError& error) {
        entrant = {.timing = {.fault = error.what()}};
      }
    }
    if (run_.inputs.empty() || run_.time_s > 0) {
      time_all();
    }
    RunResult result{.has_bad_index = has_bad_index_};
    std::ranges::transform(entrants_, std::back_inserter(result.timings), &Entrant::timing);
    for (std::size_t i = 0; !run_.inputs.empty() && i < expected_.size(); ++i) {
      result.outputs.push_back(expected_[i].substr(0, run_.frame.outputs[i].bytes(batch_)));
    }
    return result;
  }

private:
  // Random inputs may well hold an index out of range.
  void require(int status) {
    has_bad_index_ = has_bad_index_ || status == RL_BAD_INDEX;
    if (status != 0 && status != RL_BAD_INDEX) {
      throw WorkError("a call failed with status " + std::to_string(status));
    }
  }

  // The first entrant that runs sets the answers.
  void check(Entrant& entrant) {
    std::vector<std::int64_t> batches{batch_};
    for (std::size_t i = 0; run_.inputs.empty() && i + 1 < sequences_.size(); ++i) {
      batches.push_back(sequences_[i].batch);
    }
    std::size_t position = 0;
    for (const std::int64_t batch : batches) {
      const measure::Timeout timeout(run_.timeout_s + run_.open_timeout_s);
      require(rl_session_run(entrant.session->get(), batch, arguments_.data()));
      for (std::size_t i = 0; i < run_.frame.outputs.size(); ++i, ++position) {
        const Port& port = run_.frame.outputs[i];
        Buffer& buffer = buffers_[run_.frame.inputs.size() + i];
        const std::string got = buffer.copy().substr(0, port.bytes(batch));
        std::fill_n(buffer.data(), got.size(), -1);
        if (position == expected_.size()) {
          expected_.push_back(got);
        }
        entrant.timing.agrees = entrant.timing.agrees && agree(port, expected_[position], got);
      }
    }
  }

  // Gives its time.
  double call(Entrant& entrant, const Package& package, bool counts) {
    const measure::Timeout timeout(run_.timeout_s);
    entrant.steps_s.resize(sequences_.size());
    entrant.timing.last_steps_s.resize(sequences_.size());
    double total_s = 0;
    for (const std::size_t i : timed_) {
      std::vector<std::int64_t> steps_ns(package.sequences[i].steps.size());
      double start_s = now_s();
      require(rl_session_time(entrant.session->get(), static_cast<std::int64_t>(i), arguments_.data(),
                              steps_ns.data()));
      // A GPU that is waited for after each step is slower than in use.
      if (run_.frame.driver != "cpu") {
        start_s = now_s();
        require(rl_session_run(entrant.session->get(), sequences_[i].batch, arguments_.data()));
      }
      total_s += now_s() - start_s;
      entrant.steps_s[i].resize(steps_ns.size());
      entrant.timing.last_steps_s[i].clear();
      for (std::size_t step = 0; counts && step < steps_ns.size(); ++step) {
        entrant.steps_s[i][step].push_back(
            entrant.timing.last_steps_s[i].emplace_back(1e-9 * static_cast<double>(steps_ns[step])));
      }
    }
    return total_s;
  }

  void take_turn(Entrant& entrant, const Package& package) {
    const double start_s = now_s();
    if (entrant.timing.samples_s.empty() || entrant.timing.samples_s.back() < max_warmed_s) {
      call(entrant, package, false);
    }
    std::vector<double> clean_s;
    double fastest_s = HUGE_VAL;
    for (bool goes_on = true; goes_on;) {
      watch_.begin();
      const double time_s = call(entrant, package, true);
      if (run_.lock != "cpu" || !watch_.was_disturbed(run_.frame.threads > 1)) {
        clean_s.push_back(time_s);
      }
      fastest_s = std::min(fastest_s, time_s);
      goes_on = now_s() - start_s < turn_s || (clean_s.empty() && now_s() < run_.retake_until_s &&
                                               retakes_.allows_another(time_s, now_s()));
    }
    entrant.timing.samples_s.push_back(
        clean_s.empty() ? fastest_s : entrant.timing.clean_s.emplace_back(measure::median(clean_s)));
  }

  void time_all() {
    measure::DeviceLock lock(run_.lock);
    const double end_s = now_s() + run_.time_s;
    for (int round = 0; round < (run_.time_s > 0 ? min_rounds : 1) || now_s() < end_s; ++round) {
      const std::scoped_lock held(lock);
      for (std::size_t i = 0; i < entrants_.size(); ++i) {
        if (entrants_[i].session) {
          take_turn(entrants_[i], run_.packages[i]);
        }
      }
    }
    for (Entrant& entrant : entrants_) {
      for (const std::vector<std::vector<double>>& sequence : entrant.steps_s) {
        std::ranges::transform(
            sequence, std::back_inserter(entrant.timing.steps_s.emplace_back()),
            [](const std::vector<double>& times_s) { return measure::quantile(times_s, step_quantile); });
      }
    }
  }

  const EndToEndRun& run_;
  const std::vector<Sequence>& sequences_; // The first package's; all have the same batch sizes.
  std::int64_t batch_;
  std::vector<std::size_t> timed_; // Among them.
  std::vector<Buffer> buffers_;
  std::vector<void*> arguments_;
  std::vector<std::string> expected_;
  std::vector<Entrant> entrants_;
  bool has_bad_index_ = false;
  measure::DisturbanceWatch watch_;
  measure::RetakeAllowance retakes_{now_s()};
};

} // namespace

RunResult run_end_to_end(const EndToEndRun& end_to_end_run) {
  // Each kernel holds a descriptor.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  return EndToEndRunner(end_to_end_run).run();
}

} // namespace ridgeline::network
