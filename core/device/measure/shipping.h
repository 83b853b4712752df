// Whether stored code may be exported as it is, and the check of code that no study has measured.
#pragma once

#include "core/device/measure/devices.h"

namespace ridgeline::measure {

// `config` is as `--config` takes it, here and below. Whether the target's accuracy changes this config's
// code.
[[nodiscard]] bool may_have_guard(const Task& task, const Target& target, const std::string& config);

// Whether code that `generator` made for this config breaks the accuracy rule: it has no guard, drops a NaN
// from a minimum or a maximum, or reads a sparse matrix outside its pattern.
[[nodiscard]] bool breaks_accuracy_rule(const Task& task, const Target& target, const std::string& generator,
                                        const std::string& config);

// Runs an artefact as a study's first trial, on ordinary and hard inputs. Empty if this machine cannot run
// it. Throws WorkError.
[[nodiscard]] std::optional<Trial> check_artefact(const Task& task, const DeviceInfo& device,
                                                  const Artefact& artefact, TimingOptions timing);

} // namespace ridgeline::measure
