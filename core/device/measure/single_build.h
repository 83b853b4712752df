// Builds or disassembles one kernel, outside a study.
#pragma once

#include "core/space/config.h"
#include "core/space/trial/artefact.h"
#include "core/space/trial/target.h"
#include "core/task/task.h"

namespace ridgeline::measure {

// Both run a builder to its end, and throw WorkError.
// With no `extensions`, it may use the dot-product instructions that this machine has.
[[nodiscard]] Artefact
build_artefact(const Task& task, const Target& target, const Config& config,
               const std::optional<std::vector<std::string>>& extensions = std::nullopt);
[[nodiscard]] std::string assembly_of(const Artefact& artefact);

} // namespace ridgeline::measure
