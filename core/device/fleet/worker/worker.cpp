#include "core/device/fleet/worker/worker.h"

#include "core/base/text.h"
#include "core/device/backend/cpu/machine.h"
#include "core/device/fleet/worker/slot.h"
#include "core/device/measure/replay.h"
#include "core/device/measure/workers/steps.h"
#include "core/device/measure/workers/survey.h"
#include "core/device/measure/workers/toolchain.h"

#include <fmt/core.h>

#include <algorithm>
#include <unistd.h>

namespace ridgeline::fleet {
namespace {

using measure::DeviceInfo;

// "cuda" names every GPU, and "cuda:1" one.
std::vector<DeviceInfo> devices_named(const std::string& name) {
  if (name == "cpu" || name == measure::replay_name) {
    return {name == "cpu" ? measure::cpu_device()
                          : DeviceInfo{.name = name, .model = "stand-in for a recorded device"}};
  }
  const std::string kind = name.substr(0, name.find(':'));
  if (kind != "cuda" && kind != "opencl") {
    throw InputError(
        unknown_name("device", name, {"cpu", "cuda", "cuda:0", "opencl", "opencl:0", measure::replay_name}));
  }
  measure::Survey survey = measure::survey_kind(kind);
  if (!survey.missing.empty()) {
    throw InputError(
        fmt::format("there is no {}. {} {}", name, survey.missing[0].reason, survey.missing[0].remedy));
  }
  const std::size_t count = survey.devices.size();
  if (std::erase_if(survey.devices,
                    [&](const DeviceInfo& device) { return name != kind && device.name != name; }) == count) {
    throw InputError(fmt::format("there is no {}; the last is {}:{}", name, kind, count - 1));
  }
  return survey.devices;
}

std::vector<DeviceInfo> offered_devices(const std::vector<std::string>& names) {
  std::vector<DeviceInfo> devices =
      names.empty() ? measure::survey_kind("cuda").devices : std::vector<DeviceInfo>();
  for (const std::string& name : names) {
    for (const DeviceInfo& device : devices_named(name)) {
      if (std::ranges::count(devices, device.name, &DeviceInfo::name) == 0) {
        devices.push_back(device);
      }
    }
  }
  return devices.empty() ? std::vector{measure::cpu_device()} : devices;
}

// An OpenCL driver always has its compiler. Under an emulator, the one on the PATH is the host's.
bool can_compile(const DeviceInfo& device) {
  try {
    static_cast<void>(sibling_program("ridgeline-compiler"));
    if (const std::optional<Gpu>& gpu = device.target.gpu) {
      return gpu->api == GpuApi::opencl ||
             std::ranges::count(measure::cuda_architectures(), gpu->architecture) > 0;
    }
    return device.name == "cpu" && !cpu::is_emulated() && !measure::host_compiler_name(Language::c).empty() &&
           !measure::host_compiler_name(Language::cpp).empty();
  } catch (const WorkError&) {
    return false;
  }
}

} // namespace

void run_worker(const WorkerOptions& options, const Tell& tell, const std::stop_token& stop) {
  check_key(options.key);
  const Credentials credentials = read_credentials(with_settings(options.access));
  const std::vector<DeviceInfo> devices = offered_devices(options.devices);
  Connection connection(credentials, Connection::Role::worker);
  if (admits_anyone(credentials)) {
    throw InputError(fmt::format("the server at {} asks for no credentials, so anyone could run code here; "
                                 "`ridgeline fleet serve` starts one that does",
                                 credentials.url));
  }
  ObjectCache objects(connection);
  const std::string name = options.name.empty() ? fmt::format("{}:{}", host_name(), getpid()) : options.name;
  std::list<Slot> slots;
  for (const DeviceInfo& device : devices) {
    const int jobs = options.jobs > 0
                         ? options.jobs
                         : std::max(1, measure::default_jobs(device) / static_cast<int>(devices.size()));
    slots.emplace_back(
        connection, objects,
        Presence{.id = new_token(),
                 .key = options.key,
                 .name = name + "/" + device.name,
                 .device = device,
                 .extensions = device.name == "cpu" ? cpu::dot_extensions() : std::vector<std::string>(),
                 .builders = can_compile(device) ? jobs : 0},
        options.replay_share, tell);
  }
  connection.flush();
  for (const DeviceInfo& device : devices) {
    tell(fmt::format("{} ({}) has joined fleet:{} at {}", device.name, device.model, options.key,
                     credentials.url));
  }
  for (bool was_up = true; sleep_for(beat_s, stop);) {
    connection.check();
    if (const bool is_up = connection.is_up(); is_up != std::exchange(was_up, is_up)) {
      tell(is_up ? "the server is back" : "the server has gone; waiting for it");
    }
  }
  slots.clear();
  connection.flush();
}

} // namespace ridgeline::fleet
