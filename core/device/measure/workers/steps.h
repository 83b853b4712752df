// What a device does for a trial in the same way, be its runner on this machine or on another.
#pragma once

#include "core/device/measure/devices.h"
#include "core/device/measure/recipe.h"
#include "core/device/measure/workers/messages.h"

namespace ridgeline::measure {

// A rematch gives its reference the allowance of a study this many times as long as its race.
inline constexpr double rematch_budget = 10;

// All but the reference's image and allowance.
[[nodiscard]] RunnerSetup runner_setup(const Task& task, const DeviceInfo& device,
                                       const DeviceOptions& options, const std::optional<Recipe>& recipe);

// The image of a build of the recipe's reference. Throws WorkError if that failed.
[[nodiscard]] std::string reference_image(const Outcome& built, const Recipe& recipe);

// Builds to run at once on the device's own machine, where the user has not said.
[[nodiscard]] int default_jobs(const DeviceInfo& device);

// Completes a trial that has been built.
void add_measurement(Trial& trial, Measurement measured);

// As Device::race_cost_s, where building and checking a config takes `overhead_s`.
[[nodiscard]] double race_cost_s(const TimingOptions& timing, std::size_t configs, double time_s,
                                 double overhead_s);
// That overhead, from a trial.
[[nodiscard]] double overhead_s(const Trial& trial, bool is_source);
// `entrants` are in the order of the request's images.
[[nodiscard]] Race race_of(const RaceReply& reply, const std::vector<Outcome>& entrants);
// In a race of two, the other's time over that of the image at `earlier`. Empty unless both were placed.
[[nodiscard]] std::optional<double> ratio_to(const RaceReply& reply, std::size_t earlier);

} // namespace ridgeline::measure
