// New configs from old ones. Each result is valid, or empty at a dead end, and may equal a parent.
#pragma once

#include "core/space/space.h"

namespace ridgeline::search {

// Changes up to `changes` knobs, often to a nearby value.
[[nodiscard]] std::optional<Config> mutate(const Space& space, Config config, int changes, Random& random);
// Takes each knob from one parent or the other.
[[nodiscard]] std::optional<Config> cross(const Space& space, Config first, const Config& second,
                                          Random& random);

} // namespace ridgeline::search
