// Tunes a whole network. Its study is the parent of a study for each task, which it gives rounds in turn.
// Each of its own trials is one time from end to end. docs/networks.md gives the method.
#pragma once

#include "core/network/lower/model.h"
#include "core/network/tune/layer_report.h"
#include "core/tuner/study/study.h"

namespace ridgeline::network {

// What marks a study as a network's.
inline constexpr const char* generator = "network-1";

inline constexpr double default_time_s = 120;

struct NetworkPlan {
  Model model;
  Settings settings;
  // The device, the strategy, the timing and the seed are each task's. The budget is the whole's, whose
  // trials are those of all its tasks, but `early_stop` closes each task by itself. The task is ignored.
  study::StudyPlan each;
};

// Called on the study's thread. Any may be empty.
struct Hooks {
  std::function<void(const store::Study&, const LayerReport&)> started;
  // After each trial of a task, whose round has `share` of its length behind it.
  std::function<void(const store::Study& whole, const LayerReport&, const store::Study& task, double share)>
      progress;
  std::function<void(const std::string&)> warning;
  std::stop_token stop;
  std::function<decltype(measure::open_device)> open_device; // As a study's.
};

// As study::tune and study::resume.
store::Study tune(store::Library& library, const NetworkPlan& plan, const Hooks& hooks = {});
store::Study resume(store::Library& library, store::StudyId id, const store::Budget& more,
                    const Hooks& hooks = {});

// The `ridgeline tune` command that runs this plan.
[[nodiscard]] std::string command_line(const NetworkPlan& plan);

} // namespace ridgeline::network
