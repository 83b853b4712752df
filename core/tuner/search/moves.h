// Small random steps through a space. The standard distributions differ between libraries, and a seed must
// give the same study everywhere, so these use the generator's bits alone. `Space::neighbours` lists every
// config that is one step away.
#pragma once

#include "core/space/space.h"

namespace ridgeline::search {

// From 0 up to, but not including, 1.
[[nodiscard]] double uniform(Random& random);

// The knobs that have more than one value.
[[nodiscard]] std::vector<std::size_t> free_knobs(const Space& space);

// Gives `knob` another value and repairs the rest. Empty at a dead end.
[[nodiscard]] std::optional<Config> turn(const Space& space, Config config, std::size_t knob, Random& random);

} // namespace ridgeline::search
