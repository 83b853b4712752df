#include "core/tuner/study/loop/leaders.h"

#include <algorithm>

namespace ridgeline::study {
namespace {

constexpr std::size_t max_contenders = 5;
constexpr double contender_ratio = 1.1;

} // namespace

bool Leaders::add(const Trial& trial) {
  if (trial.status != Status::ok) {
    return false;
  }
  const auto place = std::ranges::upper_bound(leaders_, trial.cost(), {}, &Leader::cost);
  const bool first = place == leaders_.begin();
  leaders_.insert(
      place, {{.trial = trial.number, .config = trial.config, .time_s = trial.time_s, .ci_s = trial.ci_s},
              trial.cost()});
  leaders_.resize(std::min(leaders_.size(), max_contenders));
  return first;
}

std::vector<store::Best> Leaders::contenders() const {
  std::vector<store::Best> close;
  for (const auto& [best, cost] : leaders_) {
    if (close.empty() || (cost == best.time_s && cost <= contender_ratio * fastest().time_s)) {
      close.push_back(best);
    }
  }
  return close;
}

} // namespace ridgeline::study
