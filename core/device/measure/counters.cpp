#include "core/device/measure/counters.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/device/backend/cpu/counters.h"
#include "core/device/measure/problem.h"

namespace ridgeline::measure {
namespace {

// The driver may refuse as CUPTI starts, or only once a kernel is counted.
std::optional<std::string> try_on_device(const DeviceInfo& info) {
  const Task task = parse_task_text("matmul m=32 n=32 k=32");
  const auto device = open_device(task, info, {.jobs = 1, .reads_counters = true});
  device->start(std::nullopt, {});
  device->submit(make_problem(task, info.target).prior.seed_configs.front());
  const Trial trial = device->collect({}).value().trial;
  return has_counters(trial) ? std::nullopt
                             : std::optional(trial.log.empty() ? "the device gave no counts" : trial.log);
}

} // namespace

std::optional<std::string> why_no_counters(const DeviceInfo& device) {
  if (!device.target.gpu && !device.is_remote()) {
    return cpu::why_no_counters();
  }
  if (device.target.gpu && device.target.gpu->api != GpuApi::cuda) {
    return "OpenCL has no hardware counters; they are read on cpu and on CUDA devices";
  }
  try {
    return try_on_device(device);
  } catch (const WorkError& error) {
    return split(error.what(), '\n').front();
  }
}

bool has_counters(const Trial& trial) {
  return trial.metrics.contains("cycles") || trial.metrics.contains("dram_read_bytes");
}

} // namespace ridgeline::measure
