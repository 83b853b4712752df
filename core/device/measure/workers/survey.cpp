// Asks the GPU drivers what they have. That happens in workers, so a driver that crashes or hangs is only a
// missing device.
#include "core/device/measure/workers/survey.h"
#include "core/base/text.h"
#include "core/device/backend/cpu/machine.h"
#include "core/device/measure/devices.h"
#include "core/device/measure/workers/worker.h"

#include <fmt/core.h>

#include <mutex>

namespace ridgeline::measure {
namespace {

constexpr double driver_timeout_s = 60;

std::string ask_compiler(Verb verb, std::string_view body) {
  const Reply reply = Worker("ridgeline-compiler").ask(verb, body, driver_timeout_s, {}).value();
  if (reply.kind != Reply::Kind::done) {
    throw WorkError(reply.body);
  }
  return reply.body;
}

Survey ask_driver(const std::string& kind) {
  SurveyReply reply;
  try {
    reply = wire::decode<SurveyReply>(ask_compiler(Verb::survey, kind));
  } catch (const WorkError& error) {
    reply.reason = fmt::format("Asking its driver failed: {}", split(error.what(), '\n').front());
    reply.remedy = "Upgrade or reinstall the driver.";
  }
  Survey survey;
  const int cores = cpu_device().cores;
  for (gpu::GpuInfo& gpu_info : reply.gpus) {
    survey.devices.push_back({.name = fmt::format("{}:{}", kind, survey.devices.size()),
                              .model = std::move(gpu_info.model),
                              .cores = cores,
                              .memory_bytes = gpu_info.memory_bytes,
                              .target = std::move(gpu_info.target),
                              .vendors = std::move(gpu_info.vendors),
                              .driver = std::move(gpu_info.driver),
                              .has_energy = gpu_info.has_energy});
  }
  if (survey.devices.empty()) {
    survey.missing.push_back({kind, reply.reason, reply.remedy});
  }
  return survey;
}

} // namespace

DeviceInfo cpu_device() {
  const Target target = cpu::host_target();
  return {.name = "cpu",
          .model = cpu::model_name() + std::string(cpu::is_emulated() ? emulated_mark : ""),
          .cores = target.threads,
          .memory_bytes = cpu::memory_bytes(),
          .target = target,
          .vendors = cpu::vendor_names()};
}

Survey survey_kind(const std::string& kind, bool afresh) {
  static std::mutex mutex;
  static std::map<std::string, Survey> known;
  const std::lock_guard lock(mutex);
  if (afresh || !known.contains(kind)) {
    known[kind] = ask_driver(kind);
  }
  return known[kind];
}

Survey survey_devices(bool afresh) {
  Survey all{.devices = {cpu_device()}};
  for (const char* kind : {"cuda", "opencl"}) {
    const Survey some = survey_kind(kind, afresh);
    all.devices.insert(all.devices.end(), some.devices.begin(), some.devices.end());
    all.missing.insert(all.missing.end(), some.missing.begin(), some.missing.end());
  }
  return all;
}

std::vector<int> cuda_architectures() {
  return wire::decode<std::vector<int>>(ask_compiler(Verb::architectures, ""));
}

} // namespace ridgeline::measure
