// Finds the settings of a nest that the cost model likes best.
#pragma once

#include "core/compiler/schedule/cpu/nest_space.h"

namespace ridgeline::schedule {

// A sensible setting, found in microseconds.
[[nodiscard]] Setting plain_setting(const NestSpace& space);

// That setting moved to a local optimum of the model, in about a millisecond. It serves nests too light to be
// worth knobs of their own.
[[nodiscard]] Setting best_setting(const NestSpace& space);

// Settings that differ in structure, each at a local optimum of the model, the best first. The model's errors
// are largest between structures, so those are what the first trials should compare.
[[nodiscard]] std::vector<Setting> starting_settings(const NestSpace& space);

} // namespace ridgeline::schedule
