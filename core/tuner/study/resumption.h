// Whether this machine and this release can run a stored study's configs as they were run then.
#pragma once

#include "core/tuner/study/study.h"

namespace ridgeline::study {

// Throws the InputError which says that the study cannot be `done`, such as "resumed", and what to do
// instead.
[[noreturn]] void refuse(const store::Study& study, const char* done, const std::string& cause);

// The device as the study knew it. Refuses if the device, the code generator or the user's kernel has
// changed.
[[nodiscard]] measure::DeviceInfo known_device(const store::Study& study, const Task& task, const char* done);
// The same, where only the device matters.
[[nodiscard]] measure::DeviceInfo same_device(const store::Study& study, const char* done);

// The study's winner and then its cheapest trials, up to `count` in all.
[[nodiscard]] std::vector<Config> top_configs(store::Library& library, const store::Study& study,
                                              std::size_t count);

// Whether another version of the code generator made the study. Its times cannot be compared with those of
// today's kernels, so it takes no more trials.
[[nodiscard]] bool has_other_generator(const store::Study& study);
// A plan for `task` with the study's device, strategy and settings, and no budget yet.
[[nodiscard]] StudyPlan plan_with_settings_of(const store::Study& study, Task task);
// The new study that goes on from such a one. It has the same settings, and measures the old study's best
// configs first. It has no budget yet.
[[nodiscard]] StudyPlan successor_plan(store::Library& library, const store::Study& study);
// Tells the user that resuming study `old` has started study `successor`.
[[nodiscard]] std::string successor_note(store::StudyId old, store::StudyId successor);

} // namespace ridgeline::study
