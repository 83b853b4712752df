#include "core/study/leaders.h"

#include <algorithm>

namespace ridgeline::study {
namespace {

constexpr std::size_t most_contenders = 5;
constexpr double contender_ratio = 1.1;
// More than ever race at once, as reserves for those that fail in a race.
constexpr std::size_t most_kept = 16;

} // namespace

bool Leaders::add(const Trial& trial) {
  if (trial.status != Status::ok) {
    return false;
  }
  const auto place = std::ranges::upper_bound(leaders_, trial.time_s, {}, &store::Best::time_s);
  const bool first = place == leaders_.begin();
  leaders_.insert(
      place, {.trial = trial.number, .config = trial.config, .time_s = trial.time_s, .ci_s = trial.ci_s});
  leaders_.resize(std::min(leaders_.size(), most_kept));
  return first;
}

void Leaders::remove(const Config& config) {
  std::erase_if(leaders_, [&](const store::Best& leader) { return leader.config == config; });
}

std::vector<store::Best> Leaders::contenders() const {
  std::vector<store::Best> close;
  for (const store::Best& leader : leaders_) {
    if (close.size() < most_contenders && leader.time_s <= contender_ratio * fastest().time_s) {
      close.push_back(leader);
    }
  }
  return close;
}

} // namespace ridgeline::study
