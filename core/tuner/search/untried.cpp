#include "core/tuner/search/untried.h"

namespace ridgeline::search {

std::optional<Config> Untried::first() {
  while (!used_up_ && (!cursor_ || !contains(*cursor_))) {
    Space::Step step = space_.walk(cursor_);
    // A walk that is lost among dead ends, or that may have leapt over something, goes on from a random
    // config.
    if (!step.config && (step.gave_up || leaps_ > 0)) {
      Random random(++leaps_);
      step.config = draw(random);
    }
    cursor_ = std::move(step.config);
    used_up_ = !cursor_;
  }
  return cursor_;
}

std::optional<Config> Untried::draw(Random& random) const {
  constexpr int max_draws = 50;
  for (int attempt = 0; attempt < max_draws && !used_up_; ++attempt) {
    std::optional<Config> config = space_.sample(random);
    if (!config) {
      break;
    }
    if (contains(*config)) {
      return config;
    }
  }
  return std::nullopt;
}

std::optional<Config> Untried::any(Random& random) {
  std::optional<Config> config = draw(random);
  return config ? config : first();
}

} // namespace ridgeline::search
