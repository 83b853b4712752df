#include "core/tuner/search/variation.h"

namespace ridgeline::search {
namespace {

std::uint32_t other_position(std::uint64_t position, std::uint64_t count, Random& random) {
  if (random() % 2 == 0) {
    const std::uint64_t step = 1 + random() % 3 / 2;
    // Below zero it wraps round, and so is out of range too.
    const std::uint64_t near = random() % 2 == 0 ? position + step : position - step;
    if (near < count) {
      return near;
    }
  }
  return (position + 1 + random() % (count - 1)) % count;
}

} // namespace

std::optional<Config> mutate(const Space& space, Config config, int changes, Random& random) {
  std::vector<std::size_t> free;
  free.reserve(config.size());
  for (std::size_t knob = 0; knob < config.size(); ++knob) {
    if (space.knobs()[knob].values.size() > 1) {
      free.push_back(knob);
    }
  }
  for (std::size_t at = 0, made = 0; static_cast<int>(made) < changes && !free.empty(); ++made) {
    // Knobs that share a limit tend to be declared together, and one can grow only as the other shrinks.
    at = (made > 0 && random() % 3 == 0 ? at : random()) % free.size();
    const std::size_t knob = free[at];
    config[knob] = other_position(config[knob], space.knobs()[knob].values.size(), random);
    free.erase(free.begin() + static_cast<std::ptrdiff_t>(at));
  }
  return space.repair(std::move(config));
}

std::optional<Config> cross(const Space& space, Config first, const Config& second, Random& random) {
  bool from_second = random() % 2 == 0;
  for (std::size_t knob = 0; knob < first.size(); ++knob) {
    // In runs, which keeps related knobs together.
    from_second = from_second != (random() % 3 == 0);
    if (from_second) {
      first[knob] = second[knob];
    }
  }
  return space.repair(std::move(first));
}

} // namespace ridgeline::search
