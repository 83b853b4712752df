#include "core/tuner/search/models/climb.h"

#include "core/tuner/search/moves.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace ridgeline::search {
namespace {

constexpr double start_temperature = 0.1;

} // namespace

std::vector<Config> climb(const Space& space, const Climb& order, Random& random) {
  const std::vector<std::size_t> free = free_knobs(space);
  std::unordered_map<Config, double, ConfigHash> scores;
  std::vector<std::pair<double, const Config*>> found;
  const auto visit = [&](const Config& config) {
    const auto [entry, fresh] = scores.try_emplace(config);
    if (fresh) {
      entry->second = order.score(config);
      if (order.wanted(config)) {
        found.emplace_back(entry->second, &entry->first);
      }
    }
    return entry->second;
  };
  for (const Config& origin : order.origins) {
    std::optional<Config> here = space.repair(origin);
    double height = here ? visit(*here) : 0;
    for (std::size_t step = 0; here && !free.empty() && step < order.steps; ++step) {
      std::optional<Config> there = turn(space, *here, free[random() % free.size()], random);
      if (!there) {
        continue;
      }
      const double temperature =
          start_temperature * (1 - static_cast<double>(step) / static_cast<double>(order.steps));
      if (const double score = visit(*there); score - height >= temperature * std::log1p(-uniform(random))) {
        here = std::move(there);
        height = score;
      }
    }
  }
  std::ranges::stable_sort(found, std::greater(), [](const auto& entry) { return entry.first; });
  std::vector<Config> best;
  for (std::size_t i = 0; i < std::min(found.size(), order.count); ++i) {
    best.push_back(*found[i].second);
  }
  return best;
}

} // namespace ridgeline::search
