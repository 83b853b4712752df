// Simulated annealing on a model rather than on a device: finds the configs that the model rates highest,
// without listing the space.
#pragma once

#include "core/space/space.h"

namespace ridgeline::search {

struct Climb {
  // Higher is better, and about 1 is the best known.
  std::function<double(const Config&)> score;
  // Whether a config may be among the results. The chains cross the others too.
  std::function<bool(const Config&)> wanted;
  std::vector<Config> origins; // One chain for each. They may lie outside a narrowed space.
  std::size_t steps = 0;       // In each chain.
  std::size_t count = 1;
};

// Up to `count` distinct valid configs, best first.
[[nodiscard]] std::vector<Config> climb(const Space& space, const Climb& order, Random& random);

} // namespace ridgeline::search
