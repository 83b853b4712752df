// Seeded random tasks for property tests, as the text that `tune` takes.
#pragma once

#include "core/space/space.h"

namespace ridgeline::testing {

[[nodiscard]] std::string random_operator(Random& random);
[[nodiscard]] std::string random_expression(Random& random);
// A chain of stages that share rows. With `has_ranges`, some of its sizes are given with each call.
[[nodiscard]] std::string random_pipeline(Random& random, bool has_ranges);

} // namespace ridgeline::testing
