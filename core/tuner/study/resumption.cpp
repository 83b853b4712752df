#include "core/tuner/study/resumption.h"

#include "core/base/error.h"
#include "core/task/user_kernel/kernel.h"

#include <fmt/core.h>

namespace ridgeline::study {

void refuse(const store::Study& study, const char* done, const std::string& cause) {
  throw InputError(fmt::format("study {} cannot be {}: {}. It can still be shown and exported; to go on, "
                               "run: ridgeline tune {}{}",
                               study.id, done, cause, study.task,
                               study.device == "cpu" ? "" : " --device " + study.device));
}

measure::DeviceInfo known_device(const store::Study& study, const Task& task, const char* done) {
  if (const std::string generator = measure::generator_version(task, study.target);
      study.generator != generator) {
    refuse(study, done,
           fmt::format("it was made by code generator {}, and this is {}", study.generator, generator));
  }
  if (task.kernel && task.kernel->fingerprint != study.fingerprint) {
    refuse(study, done, "its kernel has been changed since");
  }
  return same_device(study, done);
}

measure::DeviceInfo same_device(const store::Study& study, const char* done) {
  measure::DeviceInfo info = measure::find_device(study.device, 0);
  if (info.model != study.device_model) {
    refuse(study, done, fmt::format("it was measured on {}, and this is {}", study.device_model, info.model));
  }
  if (!study.target.gpu && info.cores < study.target.threads) {
    refuse(study, done,
           fmt::format("it uses {} threads, and only {} can run here", study.target.threads, info.cores));
  }
  if (info.target.vector_bytes() < study.target.vector_bytes()) {
    refuse(study, done,
           fmt::format("it needs {}, and this device has {}", study.target.isa, info.target.isa));
  }
  info.target = study.target;
  return info;
}

} // namespace ridgeline::study
