#include "core/results/staleness.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/device/measure/workers/toolchain.h"
#include "core/network/tune/tuning.h"
#include "core/task/user_kernel/kernel.h"
#include "core/tuner/study/study.h"

namespace ridgeline::results {
namespace {

// Empty where `find` refuses.
template <typename Value, typename Find>
const std::optional<Value>& remembered(std::map<std::string, std::optional<Value>>& known,
                                       const std::string& key, Find find) {
  const auto [entry, is_new] = known.try_emplace(key);
  try {
    return is_new ? entry->second = find() : entry->second;
  } catch (const InputError&) {
    return entry->second;
  }
}

// Its kernels are its layers' studies', which grow stale by themselves.
std::string network_cause(const store::Study& study) {
  const std::vector<std::string> words = shell_split(study.task);
  if (std::error_code ignored; words.empty() || !std::filesystem::is_regular_file(words.front(), ignored)) {
    return "its model's file is gone";
  }
  return "";
}

} // namespace

const std::optional<Task>& Staleness::kernel_task(const std::string& text) {
  return remembered(tasks_, text, [&] { return parse_task_text(text); });
}

const std::optional<measure::DeviceInfo>& Staleness::device(const std::string& name) {
  return remembered(devices_, name, [&] { return measure::find_device(name, 0); });
}

std::string Staleness::cause(const store::Study& study) {
  switch (study.kind()) {
  case store::Kind::recording:
  case store::Kind::log:
    return "";
  case store::Kind::network:
    return network_cause(study);
  case store::Kind::generated:
  case store::Kind::range:
  case store::Kind::user_kernel:
  case store::Kind::sweep:
    break;
  }
  // Of a generated kernel's task, nothing matters here but that it has no source.
  static const std::optional<Task> generated = Task();
  const std::optional<Task>& task =
      study.kind() == store::Kind::generated || study.is_range() ? generated : kernel_task(study.task);
  if (!task) {
    return "its kernel's file is gone or cannot be read";
  }
  if (task->fingerprint() != study.fingerprint) {
    return "its kernel has been changed";
  }
  const Target kind{.gpu = study.generator.starts_with("gpu-") ? std::optional(Gpu()) : std::nullopt};
  std::string toolchain;
  // A list of results must not wait on the network.
  if (!study.toolchain.empty() && !study.device.starts_with(measure::fleet_prefix)) {
    const std::optional<measure::DeviceInfo>& here = device(study.device);
    toolchain = here && here->model == study.device_model ? measure::toolchain_of(*task, *here) : "";
  }
  return study::changed_tool(study, measure::generator_version(*task, kind), toolchain);
}

} // namespace ridgeline::results
