#include "core/device/backend/cuda/sensors.h"

#include "core/base/error.h"
#include "core/device/backend/gpu/shared_library.h"

namespace ridgeline::cuda {
namespace {

RIDGELINE_NVML_CONSTANTS(RIDGELINE_DEFINE)

// An idle GPU, or clocks that the user set, are not throttling.
constexpr unsigned long long throttling =
    slowed_by_power_cap | slowed_by_hardware | slowed_by_warmth | slowed_by_heat | slowed_by_power_brake;

} // namespace

bool Sensors::start() {
  const gpu::SharedLibrary library({"libnvidia-ml.so.1"});
  if (!library) {
    return false;
  }
  try {
    RIDGELINE_NVML_FUNCTIONS(RIDGELINE_BIND)
  } catch (const WorkError&) {
    return false;
  }
  return nvmlInit_v2() == 0;
}

Sensors::Sensors(const std::string& bus_id) {
  if (start() && nvmlDeviceGetHandleByPciBusId_v2(bus_id.c_str(), &gpu_info_) != 0) {
    gpu_info_ = nullptr;
  }
}

Sensors::Sensors(unsigned index) {
  if (start() && nvmlDeviceGetHandleByIndex_v2(index, &gpu_info_) != 0) {
    gpu_info_ = nullptr;
  }
}

std::function<std::map<std::string, double>()> gpu_counters() {
  std::vector<Sensors> gpus;
  while (!gpus.emplace_back(static_cast<unsigned>(gpus.size())).read().empty()) {
  }
  return [gpus] {
    std::map<std::string, double> counters;
    for (std::size_t i = 0; i < gpus.size(); ++i) {
      const std::map<std::string, double> metrics = gpus[i].read();
      for (const auto& [metric, title] : {std::pair("sm_clock_mhz", "clock (MHz)"),
                                          {"memory_clock_mhz", "memory clock (MHz)"},
                                          {"power_w", "power (W)"}}) {
        if (metrics.contains(metric)) {
          counters["GPU " + std::to_string(i) + " " + title] = metrics.at(metric);
        }
      }
    }
    return counters;
  };
}

std::map<std::string, double> Sensors::read() const {
  std::map<std::string, double> metrics;
  if (gpu_info_ == nullptr) {
    return metrics;
  }
  unsigned value = 0;
  const auto keep = [&](int result, const char* name) {
    if (result == 0) {
      metrics[name] = value;
    }
  };
  keep(nvmlDeviceGetClockInfo(gpu_info_, clock_sm, &value), "sm_clock_mhz");
  keep(nvmlDeviceGetClockInfo(gpu_info_, clock_memory, &value), "memory_clock_mhz");
  // nvmlDeviceGetPowerUsage would give the mean of the last second, on most GPUs since Ampere.
  if (FieldValue power{.field = instant_power}; nvmlDeviceGetFieldValues(gpu_info_, 1, &power) == 0 &&
                                                power.result == 0 && power.type == unsigned_value) {
    metrics["power_w"] = power.value * 1e-3;
  }
  keep(nvmlDeviceGetTemperature(gpu_info_, die_temperature, &value), "temperature_c");
  if (unsigned long long reasons = 0; nvmlDeviceGetCurrentClocksThrottleReasons(gpu_info_, &reasons) == 0) {
    metrics["throttled"] = (reasons & throttling) != 0 ? 1 : 0;
  }
  return metrics;
}

std::optional<double> Sensors::energy_j() const {
  unsigned long long millijoules = 0;
  return gpu_info_ != nullptr && nvmlDeviceGetTotalEnergyConsumption(gpu_info_, &millijoules) == 0
             ? std::optional(static_cast<double>(millijoules) * 1e-3)
             : std::nullopt;
}

} // namespace ridgeline::cuda
