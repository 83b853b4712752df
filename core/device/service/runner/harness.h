// One task set up on one device: all that the runner's timing policy needs of either.
#pragma once

#include "core/device/backend/cpu/runnable.h"
#include "core/device/measure/workers/messages.h"
#include "core/device/service/runner/check/workload.h"

#include <functional>
#include <memory>

namespace ridgeline::measure {

class Harness {
public:
  virtual ~Harness() = default;

  [[nodiscard]] virtual Workload& workload() = 0;
  // Has the workload learn the answers on wider inputs from the set-up's reference. Throws WorkError.
  virtual void widen() = 0;
  // Takes the workload's inputs, which have changed, to the device.
  virtual void load_inputs() {}

  // `image` is an Artefact::image. Throws OverLimit or WorkError.
  [[nodiscard]] virtual std::unique_ptr<Runnable> load(const std::string& image) = 0;
  [[nodiscard]] virtual std::vector<std::unique_ptr<Vendor>> vendors() = 0;
  // One short sample; 0 where no peak applies to the task.
  [[nodiscard]] virtual double sample_peak_gflops() = 0;
  // Sends the threads that took those samples to sleep.
  virtual void rest() {}

  // Judges what `call`, which runs `runnable` once, does on fresh outputs. `whole` is as the workload takes
  // it.
  [[nodiscard]] virtual tensor::Verdict check(Runnable& runnable, const std::function<void()>& call,
                                              bool whole) = 0;

  // Whether each call needs `restore` before it.
  [[nodiscard]] virtual bool restores() const = 0;
  virtual void restore() = 0;
  virtual void flush_caches() = 0;

  // What the device's sensors say, just after `runnable` was timed at `time_s` a call.
  [[nodiscard]] virtual std::map<std::string, double> metrics(Runnable& /*runnable*/, double /*time_s*/) {
    return {};
  }
};

// Both throw WorkError or InputError. Each runner program links one of them.
[[nodiscard]] std::unique_ptr<Harness> make_cpu_harness(const RunnerSetup& setup);
[[nodiscard]] std::unique_ptr<Harness> make_gpu_harness(const RunnerSetup& setup);

} // namespace ridgeline::measure
