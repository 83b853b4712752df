// NVML, whose header not every toolkit has. Its energy counter moves in steps, as a real one does.
#include "core/base/clock.h"
#include "core/device/backend/cuda/signatures.h"
#include "tests/support/stand_in/gpu.h"

#include <span>
#include <thread>

using stand_in::gpu;

namespace {

constexpr double idle_power_w = 0.1;

template <typename T, typename U>
int give(T* to, U value) {
  *to = static_cast<T>(value);
  return 0;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvmlInit_v2() {
  return stand_in::setting("STAND_IN_NO_NVML").empty() ? 0 : 9;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char* id, void** device) {
  return std::string(id) == "0000:3B:00.0" ? give(device, &gpu()) : 6;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void** device) {
  return index == 0 ? give(device, &gpu()) : 2;
}

int nvmlDeviceGetClockInfo(void* /*device*/, int clock, unsigned* mhz) {
  return give(mhz, clock == 1 ? 1500 : 1000);
}

int nvmlDeviceGetTemperature(void* /*device*/, int /*sensor*/, unsigned* celsius) {
  return give(celsius, 61);
}

// The mean of the last second, in which the GPU was nearly always idle.
int nvmlDeviceGetPowerUsage(void* /*device*/, unsigned* milliwatts) {
  return give(milliwatts, 1e3 * idle_power_w);
}

// It knows only the instant power of the GPU alone.
int nvmlDeviceGetFieldValues(void* /*device*/, int count, ridgeline::cuda::FieldValue* values) {
  for (ridgeline::cuda::FieldValue& each : std::span(values, count)) {
    each.type = 1;
    each.result = each.field == 186 && each.scope == 0 ? give(&each.value, 1e3 * gpu().power_w) : 3;
  }
  return 0;
}

// Reading it takes a while, as on a real GPU, which idles meanwhile.
int nvmlDeviceGetTotalEnergyConsumption(void* /*device*/, unsigned long long* millijoules) {
  static const double start_s = ridgeline::now_s();
  static double step_s = start_s;
  static double joules = 0;
  std::this_thread::sleep_for(std::chrono::milliseconds(3));
  if (const double now_s = ridgeline::now_s(); now_s > step_s + 0.02) {
    joules = gpu().busy_energy_j + idle_power_w * (now_s - start_s - gpu().clock_s);
    step_s = now_s;
  }
  return give(millijoules, 1e6 + 1e3 * joules);
}

// The GPU is idle, which is no throttling, unless it is hot.
int nvmlDeviceGetCurrentClocksThrottleReasons(void* /*device*/, unsigned long long* reasons) {
  return give(reasons, stand_in::setting("STAND_IN_HOT").empty() ? 0x1 : 0x40);
}
}
// NOLINTEND(readability-identifier-naming)
