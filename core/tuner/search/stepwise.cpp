#include "core/tuner/search/stepwise.h"

#include <cmath>

namespace ridgeline::search {
namespace {

constexpr int guided_draws = 8; // With an estimate, a random config is the best guess of this many.

} // namespace

std::vector<Config> Stepwise::propose(std::size_t count) {
  std::vector<Config> configs;
  while (configs.size() < count) {
    std::optional<Config> config = next();
    if (!config) {
      break;
    }
    untried_.remove(*config);
    configs.push_back(std::move(*config));
  }
  return configs;
}

void Stepwise::observe(const Trial& trial) {
  untried_.remove(trial.config);
  const bool ok = trial.status == Status::ok && trial.time_s > 0 && std::isfinite(1 / trial.time_s);
  learn({trial.config, ok ? 1 / trial.time_s : 0});
}

std::optional<Config> Stepwise::next() {
  while (next_start_ < prior_.seed_configs.size()) {
    if (const Config& start = prior_.seed_configs[next_start_++]; untried_.contains(start)) {
      return start;
    }
  }
  if (std::optional<Config> chosen = choose()) {
    return chosen;
  }
  std::optional<Config> best = untried_.any(random_);
  for (int draw = 1; best && prior_.estimate_s && draw < guided_draws; ++draw) {
    std::optional<Config> other = space_.sample(random_);
    if (other && untried_.contains(*other) && prior_.estimate_s(*other) < prior_.estimate_s(*best)) {
      best = std::move(other);
    }
  }
  return best;
}

} // namespace ridgeline::search
