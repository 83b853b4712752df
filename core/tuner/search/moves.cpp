#include "core/tuner/search/moves.h"

#include <cmath>

namespace ridgeline::search {

double uniform(Random& random) {
  return std::ldexp(static_cast<double>(random() >> 11), -53);
}

std::vector<std::size_t> free_knobs(const Space& space) {
  std::vector<std::size_t> free;
  for (std::size_t knob = 0; knob < space.knobs().size(); ++knob) {
    if (space.knobs()[knob].values.size() > 1) {
      free.push_back(knob);
    }
  }
  return free;
}

std::optional<Config> turn(const Space& space, Config config, std::size_t knob, Random& random) {
  const std::size_t count = space.knobs()[knob].values.size();
  config[knob] = (config[knob] + 1 + random() % (count - 1)) % count;
  return space.repair(std::move(config));
}

} // namespace ridgeline::search
