// One config built, checked and timed, and the options that say how it is timed.
#pragma once

#include "core/space/config.h"

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ridgeline {

enum class Status : std::uint8_t {
  ok,
  invalid,
  build_error,
  build_timeout,
  run_error,
  run_timeout,
  wrong_answer
};

inline constexpr std::array all_statuses{
    Status::ok,        Status::invalid,     Status::build_error, Status::build_timeout,
    Status::run_error, Status::run_timeout, Status::wrong_answer};

[[nodiscard]] const char* to_string(Status status);
[[nodiscard]] std::optional<Status> parse_status(std::string_view name);

// The wall time that each part of a trial took.
struct Phases {
  double propose_s = 0;
  double build_s = 0;
  double check_s = 0;
  double measure_s = 0;

  bool operator==(const Phases&) const = default;
};

// Among a checked trial's metrics: the L2 norm of its difference from the reference, over the reference's.
inline constexpr const char* relative_error_metric = "relative_error";

// How many of its samples other work disturbed, with no time to take them again. Absent if none.
inline constexpr const char* disturbed_metric = "disturbed";

struct Trial {
  std::int64_t number = 0; // From 1, in the order that a study's trials ended.
  Config config;
  Status status = Status::ok;
  // One call's time, if ok. It is a measured ratio to the best config's, times that one's undisturbed time.
  // So it moves with the whole study whenever that is known better.
  double time_s = 0;
  double ci_s = 0;                       // Half the 95% interval; 0 with one sample.
  std::vector<double> samples_s;         // One call's time in each sample, as the clock gave it.
  std::map<std::string, double> metrics; // docs/measuring.md lists them.
  std::string log;                       // Why it failed. The first line names the cause.
  std::string worker;
  Phases phases;
  double wall_s = 0; // When it ended, counted from the study's start.

  // What its study minimises, if ok: the time, unless the study has another objective. It is above 0.
  [[nodiscard]] double cost() const;
  [[nodiscard]] std::optional<double> relative_error() const;
  // Multiplies its time, and its energy with it. Its samples stay as the clock gave them.
  void rescale(double factor);
  bool operator==(const Trial&) const = default;
};

struct TimingOptions {
  int number = 0;           // Calls in a sample; 0 chooses enough to time.
  int repeat = 0;           // Samples in a trial; 0 goes on until the interval decides.
  double min_repeat_ms = 0; // The calls in a sample are raised until it lasts this long.
  bool flush_cache = false; // Evict the kernel's data from the caches before each call.
  double timeout_s = 10;    // For checking a config, and for each sample of it.
  double build_timeout_s = 30;

  bool operator==(const TimingOptions&) const = default;
};

// A fresh figure for one config.
struct Result {
  Config config;
  double time_s = 0;
  double ci_s = 0;
};

// The lines that a study's trials are drawn against.
struct Baseline {
  std::optional<double> peak_gflops; // Measured, for the study's type and threads.
  std::string vendor;                // Such as "oneDNN"; empty where no library runs this task.
  std::optional<double> vendor_time_s;
  double vendor_ci_s = 0; // From the interval of its ratio to the best.
};

// What a device learns beside a config's time. Its times are ratios to its first kernel's, and this ties them
// to the clock.
struct Calibration {
  std::vector<double>
      best_samples_s; // New undisturbed samples of the fastest kernel, as the clock gave them.
  std::vector<double>
      settled_samples_s;               // Likewise, but each from a run long enough for the caches to settle.
  std::optional<double> vendor_time_s; // A new figure, on the scale of the device's times.
  double vendor_ci_s = 0;
  double peak_gflops = 0;   // The highest so far.
  double whole_check_s = 0; // The time that a race will need to check its winner's whole output.
};

} // namespace ridgeline
