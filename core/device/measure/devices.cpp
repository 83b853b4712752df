#include "core/device/measure/devices.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/compiler/codegen/c/generator.h"
#include "core/compiler/schedule/cpu/scheduler.h"
#include "core/device/backend/cpu/machine.h"
#include "core/device/backend/cuda/architecture.h"
#include "core/device/measure/local_device.h"
#include "core/device/measure/remote.h"
#include "core/device/measure/replay.h"
#include "core/device/measure/workers/builder.h"
#include "core/device/measure/workers/survey.h"
#include "core/space/trial/isa.h"
#include "core/task/user_kernel/kernel.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <mutex>

namespace ridgeline::measure {
namespace {

constexpr double single_build_timeout_s = 300;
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

// A network asks for each of its tasks' problems in every round, and for those of similar tasks.
Problem remembered(const Task& task, const Target& target, const std::function<Problem()>& make) {
  constexpr std::size_t max_kept = 256;
  using Key = std::tuple<std::string, std::string, Target>;
  static std::mutex mutex;
  static std::deque<std::pair<Key, Problem>> kept;
  const Key key(task.text, generator_version(task, target), target);
  std::unique_lock lock(mutex);
  if (const auto found = std::ranges::find(kept, key, &std::pair<Key, Problem>::first); found != kept.end()) {
    return found->second;
  }
  lock.unlock();
  Problem problem = make();
  lock.lock();
  kept.emplace_front(key, problem);
  kept.resize(std::min(kept.size(), max_kept), kept.front());
  return problem;
}

DeviceInfo cpu_architecture(const std::string& name, int threads) {
  const Isa& isa = find_isa(name.substr(cpu_prefix.size()));
  return {.name = name,
          .model = isa.name,
          .cores = cpu_device().cores,
          .target = {.isa = isa.base, .threads = std::max(threads, 1)}};
}

void check_language(const Task& task, const DeviceInfo& device) {
  const Language language = task.kernel->language;
  const std::optional<Gpu>& gpu = device.target.gpu;
  if (gpu ? gpu->language != language : language != Language::c && language != Language::cpp) {
    throw InputError(fmt::format("{} is written in {}, which {} does not run; try --device {}{}", task.title,
                                 to_string(language), device.name, default_device(task),
                                 device.is_remote() ? ", or a key whose workers offer such a device" : ""));
  }
}

} // namespace

std::string default_device(const Task& task) {
  const Language language = task.kernel ? task.kernel->language : Language::c;
  return language == Language::cuda ? "cuda:0" : language == Language::opencl ? "opencl:0" : "cpu";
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

std::string generator_version(const Task& task, const Target& target) {
  return task.kernel  ? "source"
         : target.gpu ? fmt::format("gpu-{}", task.generator.value_or(codegen::gpu_generator_version))
                      : fmt::format("cpu-{}", task.generator.value_or(schedule::generator_version));
}

bool builds_alike(std::string_view generator, std::string_view other) {
  const auto family = [](std::string_view name) {
    return name == "cpu-3" || name == "cpu-4" ? "cpu-2" : name == "gpu-3" ? "gpu-2" : name;
  };
  return family(generator) == family(other);
}

Task stored_task(const std::string& text, const std::string& generator, const Target& target) {
  Task task = parse_task_text(text);
  const int newest = target.gpu ? codegen::gpu_generator_version : schedule::generator_version;
  for (task.generator = 1; *task.generator < newest && generator_version(task, target) != generator;) {
    ++*task.generator;
  }
  return task;
}

void check_fits(const Task& task, const DeviceInfo& device) {
  if (task.kernel) {
    check_language(task, device);
  }
  // Each buffer with its name, and what the check of the answers holds on the host besides.
  std::vector<std::pair<std::string, double>> buffers;
  double reference = 0;
  for (const tensor::Tensor& tensor : task.program.tensors) {
    buffers.emplace_back(tensor.name, tensor.bytes());
  }
  for (const Buffer& buffer : task.kernel ? task.kernel->test_data.buffers : std::vector<Buffer>()) {
    buffers.emplace_back(buffer.name, buffer.bytes());
    reference += buffer.role == Buffer::Role::output ? 2 * buffers.back().second : 0;
  }
  const std::optional<Gpu>& gpu = device.target.gpu;
  double own = 0;
  for (const auto& [name, bytes] : buffers) {
    own += bytes;
    if (gpu && bytes > static_cast<double>(gpu->max_buffer_bytes)) {
      throw InputError(fmt::format("{} needs {}, but a buffer on {} holds at most {}", name,
                                   format_bytes(bytes), device.name,
                                   format_bytes(static_cast<double>(gpu->max_buffer_bytes))));
    }
  }
  if (is_architecture(device.name)) {
    return;
  }
  if (const auto memory = static_cast<double>(device.memory_bytes); gpu && own > memory) {
    throw InputError(fmt::format("the tensors need {}, but {} has {} of memory", format_bytes(own),
                                 device.name, format_bytes(memory)));
  }
  if (const auto memory = static_cast<double>(gpu ? cpu::memory_bytes() : device.memory_bytes);
      own + reference > memory && !(gpu && device.is_remote())) {
    throw InputError(fmt::format("the tensors need {} and their reference {}, but {} has {} of memory",
                                 format_bytes(own), format_bytes(reference), gpu ? "the host" : device.name,
                                 format_bytes(memory)));
  }
}

Problem make_problem(const Task& task, const Target& target) {
  if (task.kernel) {
    return {task.kernel->space, {.seed_configs = {task.kernel->usual}}};
  }
  if (target.gpu) {
    const codegen::GpuGenerator generator(task.program, target, task.generator);
    return {generator.space(), generator.prior()};
  }
  const auto make = [&]() -> Problem {
    const schedule::Scheduler scheduler(task.program, target, task.generator);
    return {scheduler.space(), scheduler.prior()};
  };
  return task.text.empty() ? make() : remembered(task, target, make);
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

Artefact build_artefact(const Task& task, const Target& target, const Config& config,
                        const std::optional<std::vector<std::string>>& extensions) {
  if (const std::optional<Recipe> recipe = recipe_of(task, target)) {
    return {.isa = target.isa, .unit = recipe->unit(config)};
  }
  const Outcome outcome = Builder({.task = task.text,
                                   .generator = task.generator,
                                   .target = target,
                                   .timeout_s = single_build_timeout_s,
                                   .extensions = extensions})
                              .build(config, {})
                              .value();
  if (!outcome.artefact) {
    throw WorkError(outcome.trial.log);
  }
  return *outcome.artefact;
}

std::string assembly_of(const Artefact& artefact) {
  const Reply reply =
      Worker("ridgeline-builder").ask(Verb::assemble, artefact.source, single_build_timeout_s, {}).value();
  if (reply.kind != Reply::Kind::done) {
    throw WorkError(reply.body);
  }
  return reply.body;
}

} // namespace ridgeline::measure
