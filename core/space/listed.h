// A space that is known only as a list of its valid configs, such as a recorded one. A trie of the list
// serves as its rule, so sampling, repair and neighbours cost the same however long the list is.
#pragma once

#include "core/space/space.h"

namespace ridgeline {

[[nodiscard]] Space listed_space(std::vector<Knob> knobs, std::vector<Config> configs);

} // namespace ridgeline
