#include "core/search/untried.h"

namespace ridgeline::search {

std::optional<Config> Untried::first() {
  while (!used_up_ && (!cursor_ || !contains(*cursor_))) {
    cursor_ = space_.next(cursor_);
    used_up_ = !cursor_;
  }
  return cursor_;
}

std::optional<Config> Untried::any(Random& random) {
  constexpr int most_draws = 50;
  for (int draw = 0; draw < most_draws && !used_up_; ++draw) {
    std::optional<Config> config = space_.sample(random);
    if (!config) {
      break;
    }
    if (contains(*config)) {
      return config;
    }
  }
  return first();
}

} // namespace ridgeline::search
