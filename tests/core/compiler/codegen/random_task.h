// Seeded random tasks for property tests, as the text that `tune` takes.
#pragma once

#include "core/space/space.h"

namespace ridgeline::testing {

[[nodiscard]] std::string random_operator(Random& random);
[[nodiscard]] std::string random_expression(Random& random);

} // namespace ridgeline::testing
