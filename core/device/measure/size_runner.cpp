#include "core/device/measure/size_runner.h"

#include "core/base/clock.h"
#include "core/compiler/codegen/c/generator.h"
#include "core/device/measure/workers/steps.h"

#include <algorithm>
#include <cmath>

namespace ridgeline::measure {
namespace {

// The runner works as for a study of so many calls, which is enough for it to time the vendor libraries.
constexpr double size_budget_calls = 60;
constexpr double min_size_budget_s = 1;
constexpr double max_size_budget_s = 30;

RunnerSetup setup_at(const Task& ranged, const SizeValues& sizes, const DeviceInfo& device,
                     const DeviceOptions& options, double call_s) {
  RunnerSetup setup = runner_setup(task_at(ranged, sizes), device, options, std::nullopt);
  setup.sizes = sizes;
  setup.budget_s = std::clamp(size_budget_calls * call_s, min_size_budget_s, max_size_budget_s);
  return setup;
}

} // namespace

Builder builder_for(const Task& task, const DeviceInfo& device, const DeviceOptions& options) {
  return Builder({.task = task.text,
                  .target = device.target,
                  .timeout_s = options.timing.build_timeout_s,
                  .takes_turns = true,
                  .device = device.name},
                 recipe_of(task, device.target));
}

std::string image_at(const Artefact& ranged, const SizeValues& sizes) {
  if (!ranged.unit) {
    return ranged.image;
  }
  auto image = wire::decode<GpuImage>(ranged.image);
  codegen::set_sizes(image.unit, sizes);
  return wire::encode(image);
}

SizeRunner::SizeRunner(const Task& ranged, const SizeValues& sizes, const DeviceInfo& device,
                       const DeviceOptions& options, double call_s)
    : runner_(setup_at(ranged, sizes, device, options, call_s)) {}

std::optional<SizeRace> SizeRunner::race(const std::vector<std::string>& images, double time_s,
                                         const std::stop_token& stop) {
  if (!baseline_) {
    baseline_ = runner_.baseline({stop});
  }
  const RaceReply reply = runner_.race({.images = images, .end_s = now_s() + time_s, .is_final = false}, stop)
                              .value_or(RaceReply());
  SizeRace race{.times_s = std::vector(images.size(), HUGE_VAL),
                .logs = std::vector<std::string>(images.size(), "it crashed, or ran for too long"),
                .vendor = baseline_->vendor,
                .vendor_s = reply.calibration.vendor_time_s};
  for (const Placing& placing : reply.placings) {
    race.times_s.at(placing.image) = placing.time_s;
  }
  for (const Rejection& rejection : reply.rejections) {
    race.logs.at(rejection.image) = rejection.log;
  }
  return stop.stop_requested() ? std::nullopt : std::optional(std::move(race));
}

std::optional<Trial> SizeRunner::check(const std::string& image, const std::stop_token& stop) {
  std::optional<Measurement> measured = runner_.measure(image, {.stop = stop, .hurry_s = now_s()});
  if (!measured) {
    return std::nullopt;
  }
  Trial trial;
  add_measurement(trial, std::move(*measured));
  return trial;
}

} // namespace ridgeline::measure
