#include "core/device/measure/workers/steps.h"

#include "core/task/user_kernel/kernel.h"

#include <algorithm>
#include <cmath>

namespace ridgeline::measure {
namespace {

constexpr int max_default_jobs = 4;
// A GPU leaves the CPU free, and a build for it takes many times as long as its trial.
constexpr int max_gpu_jobs = 16;

constexpr double min_race_rounds = 3;
constexpr double cached_build_s = 0.02;

// That of the narrowest real buffer, for a kernel that says how much work it does.
std::optional<Type> peak_type(const SourceKernel& kernel) {
  const auto has = [&](Type type) {
    return std::ranges::count(kernel.test_data.buffers, type, &Buffer::type) > 0;
  };
  if (!kernel.flops || has(Type::f16) || has(Type::bf16) || !(has(Type::f32) || has(Type::f64))) {
    return std::nullopt;
  }
  return has(Type::f32) ? Type::f32 : Type::f64;
}

} // namespace

RunnerSetup runner_setup(const Task& task, const DeviceInfo& device, const DeviceOptions& options,
                         const std::optional<Recipe>& recipe) {
  RunnerSetup setup{.task = task.text,
                    .target = device.target,
                    .timing = options.timing,
                    .seed = options.seed,
                    .device = device.name,
                    .measures_energy = options.measures_energy,
                    .reads_counters = options.reads_counters,
                    .flops = task.flops()};
  if (task.kernel()) {
    setup.test_data = task.kernel()->test_data;
    setup.reference_name = recipe->reference_name;
    setup.peak_type = peak_type(*task.kernel());
  }
  return setup;
}

std::string reference_image(const Outcome& built, const Recipe& recipe) {
  if (!built.artefact) {
    throw WorkError(built.trial.status == Status::build_error
                        ? built.trial.log
                        : recipe.place + ": " + recipe.reference_name + " cannot run: " + built.trial.log);
  }
  return built.artefact->image;
}

int default_jobs(const DeviceInfo& device) {
  const int spare = device.cores - device.target.threads;
  return device.is_host() ? std::min(spare > 0 ? spare : device.cores, max_default_jobs)
                          : std::clamp(spare, 1, max_gpu_jobs);
}

void add_measurement(Trial& trial, Measurement measured) {
  trial.status = measured.status;
  trial.log = std::move(measured.log);
  trial.time_s = measured.time_s;
  trial.ci_s = measured.ci_s;
  trial.samples_s = std::move(measured.samples_s);
  trial.metrics.merge(measured.metrics);
  trial.phases.check_s = measured.check_s;
  trial.phases.measure_s = measured.measure_s;
}

double race_cost_s(const TimingOptions& timing, std::size_t configs, double time_s, double overhead_s) {
  const double sample_s = std::max({time_s * std::max(timing.number, 1), timing.min_repeat_ms * 1e-3, 0.005});
  const auto count = static_cast<double>(configs);
  return count * (overhead_s + time_s) + (count + 2) * min_race_rounds * sample_s;
}

// Source text is in the build cache by the time of a race.
double overhead_s(const Trial& trial, bool is_source) {
  return std::min(trial.phases.build_s, is_source ? cached_build_s : HUGE_VAL) +
         std::max(0.0, trial.phases.check_s - trial.time_s);
}

Race race_of(const RaceReply& reply, const std::vector<Outcome>& entrants) {
  Race result{.calibration = reply.calibration};
  for (const Placing& placing : reply.placings) {
    result.results.push_back({entrants.at(placing.image).trial.config, placing.time_s, placing.ci_s});
    result.artefact = result.artefact ? result.artefact : entrants[placing.image].artefact;
  }
  for (const Rejection& rejection : reply.rejections) {
    result.wrong[entrants.at(rejection.image).trial.config] = rejection.log;
  }
  return result;
}

std::optional<double> ratio_to(const RaceReply& reply, std::size_t earlier) {
  if (reply.placings.size() != 2) {
    return std::nullopt;
  }
  const double ratio = reply.placings[0].time_s / reply.placings[1].time_s;
  return reply.placings[0].image == earlier ? 1 / ratio : ratio;
}

} // namespace ridgeline::measure
