// Finds and opens devices by name.
#pragma once

#include "core/device/measure/device.h"
#include "core/space/trial/target.h"
#include "core/task/task.h"

#include <string>

namespace ridgeline::measure {

inline constexpr std::string_view fleet_prefix = "fleet:";
// Ends the model of a device whose instructions are emulated, so that its times say nothing of real hardware.
inline constexpr std::string_view emulated_mark = " (emulated)";

struct DeviceInfo {
  std::string name;  // As `--device` takes it: "cpu", "cuda:0", "fleet:v100".
  std::string model; // "Intel(R) Xeon(R) Processor @ 2.60GHz"
  int cores = 1;     // That this process may use.
  std::int64_t memory_bytes = 0;
  Target target;
  std::vector<std::string> vendors; // The vendor libraries that this build can time.
  std::string driver;               // Of a GPU, with its version.
  bool has_energy = false;          // It can measure energy.

  [[nodiscard]] bool is_remote() const { return name.starts_with(fleet_prefix); }
  // Its kernels run on this machine's cores.
  [[nodiscard]] bool is_host() const { return !is_remote() && (!target.gpu || target.gpu->is_cpu); }
};

// A kind of device that this machine cannot offer.
struct MissingDevice {
  std::string name;   // "cuda"
  std::string reason; // Both are sentences.
  std::string remedy;
};

struct Survey {
  std::vector<DeviceInfo> devices; // `cpu` first.
  std::vector<MissingDevice> missing;
};

// It has all its cores as `target.threads`. Takes no time.
[[nodiscard]] DeviceInfo cpu_device();
// Asks the GPU drivers, in a worker, which can take seconds. Later calls give the same unless `afresh`.
[[nodiscard]] Survey survey_devices(bool afresh = false);
// Where a task runs unless the user says otherwise: a kernel's language decides.
[[nodiscard]] std::string default_device(const Task& task);
// `threads` of 0 means all. Throws InputError on an unknown name, a missing device or an impossible count. A
// name such as "cuda:sm_90" or "cpu:neon" gives a device that can only be built for.
[[nodiscard]] DeviceInfo find_device(const std::string& name, int threads);
[[nodiscard]] bool is_architecture(const std::string& name);
// That name, for what `--target` takes. Throws InputError.
[[nodiscard]] std::string architecture_name(const std::string& target);

struct DeviceOptions {
  TimingOptions timing;
  int jobs = 0;           // Parallel builds; 0 chooses.
  std::uint64_t seed = 0; // For the random inputs.
  bool measures_energy = false;
  bool reads_counters = false; // The hardware's, as each trial's metrics.
  // A runner on another machine sends its ranges to a profiler here, if there is one, at a cost for each
  // trial.
  bool is_watched = false;
};

[[nodiscard]] std::unique_ptr<Device> open_device(const Task& task, const DeviceInfo& device,
                                                  const DeviceOptions& options);

} // namespace ridgeline::measure
