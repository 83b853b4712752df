#include "core/device/measure/devices.h"

#include "core/base/text.h"
#include "core/device/backend/cuda/architecture.h"
#include "core/device/measure/local_device.h"
#include "core/device/measure/remote.h"
#include "core/device/measure/replay.h"
#include "core/device/measure/workers/survey.h"
#include "core/space/trial/isa.h"
#include "core/task/user_kernel/kernel.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::measure {
namespace {

constexpr int max_threads = 1024;
constexpr std::string_view architecture_prefix = "cuda:sm_";
constexpr std::string_view cpu_prefix = "cpu:";

DeviceInfo architecture(const std::string& name) {
  std::vector<std::string> known;
  try {
    for (const int number : cuda_architectures()) {
      if (known.emplace_back(fmt::format("{}{}", architecture_prefix, number)) == name) {
        const Target target = cuda::target_of(number);
        return {.name = name, .model = target.isa, .cores = cpu_device().cores, .target = target};
      }
    }
  } catch (const WorkError& error) {
    throw InputError(fmt::format("cannot build for {}. {}", name, error.what()));
  }
  throw InputError(unknown_name("architecture", name, known));
}

DeviceInfo cpu_architecture(const std::string& name, int threads) {
  const Isa& isa = find_isa(name.substr(cpu_prefix.size()));
  return {.name = name,
          .model = isa.name,
          .cores = cpu_device().cores,
          .target = {.isa = isa.base, .threads = std::max(threads, 1)}};
}

} // namespace

std::string default_device(const Task& task) {
  return task.visit([](const tensor::Program&) { return std::string("cpu"); },
                    [](const SourceKernel& kernel) {
                      const std::optional<GpuApi> api = api_of(kernel.language);
                      return api ? to_string(*api) + std::string(":0") : "cpu";
                    },
                    [](const Recording&) { return std::string(replay_name); });
}

DeviceInfo find_device(const std::string& name, int threads) {
  if (threads < 0 || threads > max_threads) {
    throw InputError(fmt::format("--threads must be from 1 to {}, not {}", max_threads, threads));
  }
  if (name == replay_name) {
    throw InputError("the replay device takes a recorded space: ridgeline tune FILE");
  }
  if (is_architecture(name)) {
    return name.starts_with(cpu_prefix) ? cpu_architecture(name, threads) : architecture(name);
  }
  const std::string kind = name.substr(0, name.find(':'));
  const bool is_gpu = kind == "cuda" || kind == "opencl";
  const Survey survey = name == "cpu"                    ? Survey{{cpu_device()}}
                        : name.starts_with(fleet_prefix) ? Survey{{remote()->find(name)}}
                        : is_gpu                         ? survey_kind(kind)
                                                         : survey_devices();
  if (is_gpu && !survey.missing.empty()) {
    throw InputError(fmt::format("there is no {}. {} {}", name, survey.missing.front().reason,
                                 survey.missing.front().remedy));
  }
  std::vector<std::string> known;
  for (DeviceInfo device : survey.devices) {
    if (device.name != name && device.name != name + ":0") {
      known.push_back(device.name);
      continue;
    }
    if (device.target.gpu && threads > 0 && threads != device.target.threads) {
      throw InputError(
          fmt::format("--threads is for the cpu device; on {} the config sets the threads", device.name));
    }
    device.target.threads = threads > 0 ? threads : device.target.threads;
    return device;
  }
  known.emplace_back("fleet:KEY");
  throw InputError(unknown_name("device", name, known));
}

bool is_architecture(const std::string& name) {
  return name.starts_with(architecture_prefix) ||
         (name.starts_with(cpu_prefix) && name.size() > cpu_prefix.size() &&
          !is_digit(name[cpu_prefix.size()]));
}

std::string architecture_name(const std::string& target) {
  return target.starts_with("sm_") ? "cuda:" + target : std::string(cpu_prefix) + find_isa(target).name;
}

std::unique_ptr<Device> open_device(const Task& task, const DeviceInfo& device,
                                    const DeviceOptions& options) {
  if (is_architecture(device.name)) {
    throw InputError(device.name +
                     (device.target.gpu
                          ? " is no GPU, so nothing can be timed on it; add --compile-only, or use cuda:0"
                          : " is no machine, so nothing can be timed on it; add --compile-only, or use "
                            "--device fleet:KEY"));
  }
  return device.is_remote() ? remote()->open(task, device, options)
                            : open_local_device(task, device, options);
}

} // namespace ridgeline::measure
