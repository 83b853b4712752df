// Whether this machine and this release can run a stored study's configs as they were run then.
#pragma once

#include "core/tuner/study/study.h"

namespace ridgeline::study {

// Throws the InputError which says that the study cannot be `done`, such as "resumed", and what to do
// instead.
[[noreturn]] void refuse(const store::Study& study, const char* done, const std::string& cause);

// The device as the study knew it. Refuses if the device, the code generator or the user's kernel has
// changed.
[[nodiscard]] measure::DeviceInfo known_device(const store::Study& study, const Task& task, const char* done);
// The same, where only the device matters.
[[nodiscard]] measure::DeviceInfo same_device(const store::Study& study, const char* done);

} // namespace ridgeline::study
