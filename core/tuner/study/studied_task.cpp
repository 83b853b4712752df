#include "core/tuner/study/studied_task.h"

#include "core/base/error.h"
#include "core/device/measure/devices.h"
#include "core/task/user_kernel/restored_kernel.h"

namespace ridgeline::study {
namespace {

// The user's own files need no room in the temporary folder, and their builds are cached.
std::optional<Task> unchanged_task(const store::Study& study) {
  try {
    Task task = parse_task_text(study.task);
    return task.fingerprint() == study.fingerprint ? std::optional(std::move(task)) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

} // namespace

Task studied_task(store::Library& library, const store::Study& study) {
  const std::vector<SourceFile> files = library.sources(study.id);
  if (files.empty() || study.is_network()) {
    return parse_task_text(study.task);
  }
  const std::optional<Task> task = unchanged_task(study);
  return task ? *task : restore_kernel_task(study.task, study.fingerprint, files);
}

} // namespace ridgeline::study
