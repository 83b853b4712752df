#include "core/study/proposer.h"

#include "core/study/study.h"

#include <algorithm>

namespace ridgeline::study {

bool is_inhabited(const Space& space) {
  Random random(1);
  return space.sample(random) || space.walk(std::nullopt).config;
}

Proposer::Proposer(measure::Problem problem, const store::Study& study)
    : whole_(std::move(problem)),
      entry_(study.strategy == single_config ? search::strategies().front()
                                             : search::find_strategy(study.strategy)),
      options_(study.options), seed_(study.seed) {
  narrow(study.narrowing);
}

void Proposer::narrow(Narrowing narrowing) {
  narrowing_ = std::move(narrowing);
  measure::Problem problem{whole_.space.narrowed(narrowing_), whole_.prior};
  problem.prior.starts.clear();
  for (const Config& start : whole_.prior.starts) {
    const std::optional<Config> moved = problem.space.repair(start);
    if (moved && std::ranges::count(problem.prior.starts, *moved) == 0) {
      problem.prior.starts.push_back(*moved);
    }
  }
  barren_ = !narrowing_.empty() && problem.prior.starts.empty() && !is_inhabited(problem.space);
  strategy_.reset();
  narrowed_ = std::make_unique<const measure::Problem>(std::move(problem));
  strategy_ = entry_.make(narrowed_->space, narrowed_->prior, seed_, options_);
}

std::vector<Config> Proposer::propose(std::size_t count) {
  return barren_ || count == 0 ? std::vector<Config>() : strategy_->propose(count);
}

} // namespace ridgeline::study
