// Runs kernels that were built for a range of sizes at one point of it, on a device of this machine. The
// buffers, the reference and the vendor library are those of the ordinary task at these sizes, so its own
// kernels can run beside them.
#pragma once

#include "core/device/measure/devices.h"
#include "core/device/measure/workers/builder.h"
#include "core/device/measure/workers/runner.h"
#include "core/task/size_ranges.h"

namespace ridgeline::measure {

// For the generated kernels of a ranged task or an ordinary one.
[[nodiscard]] Builder builder_for(const Task& task, const DeviceInfo& device, const DeviceOptions& options);

// What a runner at these sizes loads, for a kernel of a ranged task.
[[nodiscard]] std::string image_at(const Artefact& ranged, const SizeValues& sizes);

struct SizeRace {
  std::vector<double> times_s;   // For each image; infinite if it failed.
  std::vector<std::string> logs; // For each image: why it failed.
  std::string vendor;
  std::optional<double> vendor_s;
};

class SizeRunner {
public:
  // `call_s` is about how long one call takes, or 0. It keeps the work on the reference in proportion.
  SizeRunner(const Task& ranged, const SizeValues& sizes, const DeviceInfo& device,
             const DeviceOptions& options, double call_s);

  // Both are empty if they were stopped, and throw WorkError if the runner cannot start.
  // Checks each image on ordinary inputs, and times them in turn for about `time_s`.
  [[nodiscard]] std::optional<SizeRace> race(const std::vector<std::string>& images, double time_s,
                                             const std::stop_token& stop);
  // As a study's first trial, on ordinary and hard inputs.
  [[nodiscard]] std::optional<Trial> check(const std::string& image, const std::stop_token& stop);

private:
  Runner runner_;
  std::optional<Baseline> baseline_;
};

} // namespace ridgeline::measure
