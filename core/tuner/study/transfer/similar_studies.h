// Finds the studies that a new one can learn from, and carries their configs into its space.
#pragma once

#include "core/library/store/records.h"

namespace ridgeline::study {

// The most alike first, and only one for each task and device. Generated kernels are similar if one generator
// made them for one kind of device. Recorded ones are if they are the same kernel, but not the same
// recording.
[[nodiscard]] std::vector<store::Study> find_similar_studies(std::vector<store::Study> studies,
                                                             const store::Study& study);

// Each knob takes the value of the one with its name, or the nearest number. The others stay as in `base`.
// The result need not be valid.
[[nodiscard]] Config carry_over(const std::vector<Knob>& from, const Config& config,
                                const std::vector<Knob>& to, Config base);

} // namespace ridgeline::study
