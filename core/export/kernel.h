// The code that an export ships: a study's stored winner, or another of its trials built again.
#pragma once

#include "core/export/export.h"

namespace ridgeline::exporting {

struct ExportedKernel {
  store::Study study;
  Config config;
  Artefact artefact;
  std::optional<double> relative_error; // Where it has been measured.
};

// Throws InputError if there is no such kernel, and WorkError if it must be built and cannot be.
[[nodiscard]] ExportedKernel find_kernel(store::Library& library, const Order& order);

} // namespace ridgeline::exporting
