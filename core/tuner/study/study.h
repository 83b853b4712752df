// Runs a study from start to end. The command line and the window both call these, on any thread, and follow
// progress through the hooks or the library.
#pragma once

#include "core/device/measure/devices.h"
#include "core/device/measure/problem.h"
#include "core/library/store/library.h"
#include "core/space/trial/recording.h"
#include "core/task/task.h"

#include <functional>
#include <set>
#include <stop_token>

namespace ridgeline::study {

struct StudyPlan {
  Task task;
  std::string device = "cpu";
  int threads = 0; // 0 means all.
  int jobs = 0;    // 0 chooses.
  std::string strategy = "auto";
  store::Budget budget; // With none at all, `default_time_s`, or on a replay `default_replay_trials`.
  std::optional<std::uint64_t> seed;
  std::optional<std::string> config; // Measure only this one.
  TimingOptions timing;
  std::map<std::string, std::string> options; // The strategy's, by name.
  bool transfer = true;                       // Start from what the library knows of like tasks.
  std::optional<std::string> model;           // The path of a saved cost model to start from.
  std::vector<std::string> only;              // A narrowing, as parse_narrowing takes it.
  std::string objective = "time";             // "time", "energy", a metric or a formula; "max:" may lead.
  bool counters = false;                      // Read them in each trial; see measure::why_no_counters.
  std::vector<std::string> entrants;          // Measure only these configs, which differ, and race them.
  std::vector<std::string> first_configs;     // Measure these before any that the strategy proposes.
  std::optional<store::StudyId> parent;       // The network that it is a layer of, or its range of sizes.
  std::string accuracy = "default";           // As store::Study has it.
  // Of the study that this one goes on from or is a layer of. It may have narrower vectors than the device.
  std::optional<Target> target;
};

inline constexpr double default_time_s = 30;
inline constexpr std::int64_t default_replay_trials = 200;
// Study::strategy of a study that began with StudyPlan::config. Resuming it goes on with the default
// strategy.
inline constexpr const char* single_config = "config";
// Likewise, with StudyPlan::entrants. Its result takes the place of the earlier ones for its task and device.
inline constexpr const char* remeasuring = "remeasure";

// Called on the study's thread. Any may be empty.
struct Hooks {
  std::function<void(const store::Study&)> started; // It is in the library, and has its id.
  std::function<void(const store::Study&, const Trial&)> trial;
  // Ends the study at once, with no final race. A stop asked for through the library still races, briefly.
  std::stop_token stop;
  // Stands in for measure::open_device, for a caller with a device of its own.
  std::function<decltype(measure::open_device)> open_device;
};

// Both give the study as it ended: done, stopped, or failed with a message. Bad input throws InputError
// before anything is stored.
store::Study tune(store::Library& library, const StudyPlan& plan, const Hooks& hooks = {});
// `more` adds to what was spent; with none, the study uses up what is left of its budget, or `default_time_s`
// if nothing is. With a `config`, that one alone is measured, unless the study has it already. A study that
// another version of the code generator made goes on as a new study, which is the one that this gives.
store::Study resume(store::Library& library, store::StudyId id, const store::Budget& more,
                    const Hooks& hooks = {}, const std::optional<std::string>& config = std::nullopt);

// The space and the prior of a plan, or of a study as this release would go on with it. They know nothing of
// the library, and are not narrowed. Both throw InputError.
[[nodiscard]] measure::Problem problem_of(const StudyPlan& plan);
[[nodiscard]] measure::Problem problem_of(const store::Study& study);
// Where the plan would run. Throws InputError.
[[nodiscard]] measure::DeviceInfo device_of(const StudyPlan& plan);

// Throws InputError unless each of its limits is above 0.
void check_budget(const store::Budget& budget);
// Throws the InputError that `tune` would where the task does not suit the device, config, narrowing or
// objective.
void check_plan(const StudyPlan& plan);

// As Library::set_narrowing, for terms that parse_narrowing takes, but it also throws InputError if no valid
// config is left.
void narrow(store::Library& library, store::StudyId id, const std::vector<std::string>& terms);
// Reads "mr=6,nr=64" as `--config` does. Throws InputError.
[[nodiscard]] Config parse_config(const measure::Problem& problem, const std::string& text);

// Which of the study's tools is not today's, as in "LLVM 18 has given way to LLVM 19". Empty if none is. An
// empty toolchain is unknown, and is not judged.
[[nodiscard]] std::string changed_tool(const store::Study& study, const std::string& generator,
                                       const std::string& toolchain);
// Whether they have one task, device, thread count, objective and accuracy. Their kernels' sources may
// differ.
[[nodiscard]] bool are_rivals(const store::Study& a, const store::Study& b);
// For each set of rivals with one source, the positions of those that have a best: first the one whose result
// to use, and then the others from the oldest. The leader is the best since they were last measured again,
// whatever tools made it. The sets are in the order of those leaders' ids. Times from an emulator are in
// none.
[[nodiscard]] std::vector<std::vector<std::size_t>> ranked_rivals(const std::vector<store::Study>& studies);
// The leaders alone, in the order given.
[[nodiscard]] std::vector<store::Study> best_studies(std::vector<store::Study> studies);
// The positions of the results that pruning must keep: each leader, a better figure that no race confirmed,
// and the best that the newest tools made.
[[nodiscard]] std::set<std::size_t> results_worth_keeping(const std::vector<store::Study>& studies);
// The best of the finished searches that the library has for the plan's task, on this device and thread
// count, that is not stale. A result of default accuracy also serves a plan that asks for "fast".
[[nodiscard]] std::optional<store::Study> find_tuned(store::Library& library, const StudyPlan& plan);
// Likewise, the latest search with its strategy and accuracy that was stopped or interrupted, and can be
// resumed.
[[nodiscard]] std::optional<store::Study> find_unfinished(store::Library& library, const StudyPlan& plan);

// The `ridgeline tune` command that runs this plan.
[[nodiscard]] std::string command_line(const StudyPlan& plan);

} // namespace ridgeline::study
