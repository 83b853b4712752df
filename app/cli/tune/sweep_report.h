// A bandwidth sweep as the command line prints it. Scripts rely on the JSON: add to it freely, and rename
// nothing.
#pragma once

#include "core/tuner/study/sweep.h"

namespace ridgeline::cli {

struct SweepResult {
  store::Study study;
  study::Cells cells;
};

// With `other`, each cell that both have is also given as a ratio to the other's.
void print_sweep(const SweepResult& result, const std::optional<SweepResult>& other);
[[nodiscard]] std::string sweep_json(const SweepResult& result, const std::optional<SweepResult>& other);

} // namespace ridgeline::cli
