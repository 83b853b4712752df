#include "core/tuner/search/history.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace ridgeline::search {

void History::add(const Trial& trial) {
  const bool ok = trial.status == Status::ok && trial.time_s > 0 && std::isfinite(trial.time_s);
  const double score = ok ? -std::log(trial.time_s) : -std::numeric_limits<double>::infinity();
  const auto place =
      std::ranges::partition_point(ranked_, [&](std::size_t i) { return scores_[i] >= score; });
  ranked_.insert(place, size());
  configs_.push_back(trial.config);
  scores_.push_back(score);
  ok_ += ok ? 1 : 0;
}

History::Sample History::sample(std::size_t maximum, double modelled_share) const {
  const std::size_t best = maximum * 3 / 8;
  const std::size_t latest = maximum / 4;
  const auto is_sure = [&](std::size_t rank) { return rank < best || ranked_[rank] + latest >= size(); };
  std::size_t sure = 0;
  for (std::size_t rank = 0; rank < size(); ++rank) {
    sure += is_sure(rank) ? 1 : 0;
  }

  Sample sample;
  const std::size_t others = size() - sure;
  std::size_t credit = 0;
  for (std::size_t rank = 0; rank < size(); ++rank) {
    if (!is_sure(rank)) {
      credit += maximum - sure;
      if (credit < others) {
        continue;
      }
      credit -= others;
    }
    sample.configs.push_back(&configs_[ranked_[rank]]);
    sample.scores.push_back(scores_[ranked_[rank]]);
  }

  const auto worked = std::ranges::count_if(sample.scores, [](double score) { return std::isfinite(score); });
  double floor = sample.scores[static_cast<std::size_t>(static_cast<double>(worked) * modelled_share)];
  // A failure must look worse than the best even when all that worked are equal.
  if (floor == sample.scores.front()) {
    floor -= 0.1;
  }
  for (double& score : sample.scores) {
    score = std::max(score, floor);
  }
  return sample;
}

} // namespace ridgeline::search
