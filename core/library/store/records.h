// A study as the library keeps it. It holds all that is needed to show and export the study without the
// generator that made its space.
#pragma once

#include "core/space/space.h"
#include "core/space/trial/target.h"
#include "core/space/trial/trial.h"

#include <optional>
#include <string>

namespace ridgeline::store {

using StudyId = std::int64_t;

// `interrupted` is a study whose process died while it was running or paused.
enum class State : std::uint8_t { running, paused, done, stopped, interrupted, failed };

[[nodiscard]] const char* to_string(State state);
// Some process is running the study, or holds it paused.
[[nodiscard]] inline bool is_live(State state) {
  return state == State::running || state == State::paused;
}

// What any process may ask of a running study.
enum class Request : std::uint8_t { run, pause, stop };

[[nodiscard]] const char* to_string(Request request);

// A study ends at the first of these that it reaches.
struct Budget {
  std::optional<std::int64_t> trials;
  std::optional<double> time_s;
  std::optional<std::int64_t> early_stop; // Trials in a row with no new best.
};

// All that is asked of a running study, as it stands.
struct Steering {
  Request request = Request::run;
  Narrowing narrowing;
  std::vector<Config> queue; // To be measured next, in this order.
  Budget more;               // Added to its limits, and not yet taken.
};

struct Best {
  std::int64_t trial = 0; // Its number.
  Config config;
  double time_s = 0;
  double ci_s = 0;
  bool raced = false; // A final race confirmed it. Only release 0.1 then left the trial with another time.
  std::optional<double> vendor_time_s; // The vendor library in that race.
  // Trial::cost, where the objective is not the time. The library fills it in from the trial.
  std::optional<double> cost;
  std::optional<double> relative_error; // Likewise, but not in outlines.
};

// A line of an imported log.
struct Record {
  std::int64_t trial = 0;
  std::int64_t hash = 0; // Of what it says, however that is spelt.
  std::string line;
};

// What to tell the user while Study::is_busy.
inline constexpr const char* busy_note = "the machine is too busy to measure well: other programs keep "
                                         "interrupting the kernel, so times may be too long";

// What a study is a study of. Code that treats the kinds differently switches over them with no default, so
// that the compiler names each place that a new kind must be added to.
enum class Kind : std::uint8_t {
  generated,   // An operator or an expression, whose kernels Ridgeline generates.
  range,       // The same with a range of sizes. Each trial is a set of kernels that covers it; see
               // core/tuner/study/range.
  user_kernel, // A kernel in the user's own file.
  sweep,       // A bandwidth sweep.
  network,     // A whole model. Its trials are end-to-end times, and its `task` is no Task::text; see
               // core/network.
  recording,   // A recorded space or a table of results, replayed or imported whole.
  log,         // One task of another tuner's log.
};

// Whether each trial stands for a kernel that can be built and run.
[[nodiscard]] bool has_kernels(Kind kind);

struct Study {
  StudyId id = 0;
  std::optional<StudyId> parent;
  double created_unix_s = 0;

  std::string task;  // Task::text
  std::string title; // Task::title, until the user renames it.
  std::optional<double> flops;
  std::optional<double> bytes; // That one call moves, where the task says so.

  std::string device; // "cpu"
  std::string device_model;
  Target target;
  std::string generator;
  std::vector<Knob> knobs;
  SpaceSize space_size;

  std::string strategy;
  std::map<std::string, std::string> options; // The strategy's, as they were given.
  bool transfer = true;                       // It may learn from other studies.
  std::string model;                          // The path of its cost model; empty for none.
  Narrowing narrowing;                        // Once it is stored, only Library::set_narrowing changes this.
  std::uint64_t seed = 0;
  int jobs = 0;
  std::string objective = "time"; // As `--objective` takes it.
  // "default", or "fast" if its kernels may be less accurate than the plain formula.
  std::string accuracy = "default";
  TimingOptions timing;
  bool recorded = false; // Its times came from a file, not from measuring.
  // Of a recorded space, as Recording has them. `task` is then the file's path, and `device_model` the
  // recorded device. For a user's kernel they are SourceKernel::fingerprint and the function's name.
  std::string fingerprint;
  std::string kernel;
  Budget budget; // In all, resumes included.

  State state = State::running;
  std::string message; // Why it ended or failed.
  std::string check;   // How answers are checked.
  Baseline baseline;
  std::int64_t trials = 0;
  std::int64_t ok = 0;
  double wall_s = 0; // Time spent, pauses left out.
  std::optional<Best> best;
  bool is_busy = false;      // Other work on the machine disturbs, or disturbed, most of its trials.
  std::int64_t revision = 0; // It rises whenever trials that are already stored change.

  std::string toolchain; // The compiler and the driver that made its kernels, where that is known.
  std::string origin;    // The file or library that it was imported from; empty if it ran here.
  std::string format;    // Of a tuning log: "autotvm", "ansor" or "metaschedule".
  std::string workload;  // For an import, the words of the task that computes the same, if there is one.
  std::vector<std::string> tags;

  // It follows from the stored columns.
  [[nodiscard]] Kind kind() const;
  [[nodiscard]] bool is_network() const { return kind() == Kind::network; }
  [[nodiscard]] bool is_range() const { return kind() == Kind::range; }
  // Its work is done by other studies, which have it as their `parent`. Its own trials have no config to
  // steer or run.
  [[nodiscard]] bool has_parts() const { return is_network() || is_range(); }
  [[nodiscard]] std::optional<double> gflops(double time_s) const {
    return flops && time_s > 0 ? std::optional(*flops / time_s * 1e-9) : std::nullopt;
  }
  [[nodiscard]] std::optional<double> gib_s(double time_s) const {
    return bytes && time_s > 0 ? std::optional(*bytes / time_s * 0x1p-30) : std::nullopt;
  }
  // How many times as fast as the vendor library the best is. Empty if its interval is so wide that it says
  // nothing.
  [[nodiscard]] std::optional<double> vendor_ratio() const;
  // As much of that as its interval supports: "1.42×", or "≈1×" if either may be the faster, or "≥2.1×" if
  // the interval is wide.
  [[nodiscard]] std::string vendor_ratio_text() const;
};

} // namespace ridgeline::store
