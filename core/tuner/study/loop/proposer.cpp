#include "core/tuner/study/loop/proposer.h"

#include "core/base/error.h"
#include "core/tuner/search/models/model_file.h"
#include "core/tuner/study/study.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::study {
namespace {

measure::Problem with_model(measure::Problem problem, const std::string& path) {
  if (!path.empty()) {
    const search::CostModel model = search::read_model(path);
    try {
      search::apply_model(model, problem.space, problem.prior);
    } catch (const InputError& error) {
      throw InputError(fmt::format("the model {} does not fit this task: {}", path, error.what()));
    }
  }
  return problem;
}

} // namespace

Proposer::Proposer(measure::Problem problem, const store::Study& study)
    : whole_(with_model(std::move(problem), study.model)),
      entry_(study.strategy == single_config || study.strategy == remeasuring
                 ? search::strategies().front()
                 : search::find_strategy(study.strategy)),
      options_(study.options), seed_(study.seed), modelled_(!study.model.empty()) {
  narrow(study.narrowing);
}

void Proposer::narrow(Narrowing narrowing) {
  narrowing_ = std::move(narrowing);
  measure::Problem problem{whole_.space.narrowed(narrowing_), whole_.prior};
  problem.prior.seed_configs.clear();
  for (const Config& start : whole_.prior.seed_configs) {
    const std::optional<Config> moved = problem.space.repair(start);
    if (moved && std::ranges::count(problem.prior.seed_configs, *moved) == 0) {
      problem.prior.seed_configs.push_back(*moved);
    }
  }
  barren_ = !narrowing_.empty() && problem.prior.seed_configs.empty() && !problem.space.is_inhabited();
  picks_ = modelled_ ? problem.prior.seed_configs : std::vector<Config>();
  strategy_.reset();
  narrowed_ = std::make_unique<const measure::Problem>(std::move(problem));
  strategy_ = entry_.make(narrowed_->space, narrowed_->prior, seed_, options_);
}

std::vector<Config> Proposer::propose(std::size_t count) {
  if (!picks_.empty()) {
    const auto end = picks_.begin() + static_cast<std::ptrdiff_t>(std::min(count, picks_.size()));
    std::vector<Config> configs(picks_.begin(), end);
    picks_.erase(picks_.begin(), end);
    return configs;
  }
  return barren_ || count == 0 ? std::vector<Config>() : strategy_->propose(count);
}

void Proposer::observe(const Trial& trial) {
  std::erase(picks_, trial.config);
  // Strategies minimise a trial's time, so that is where they are given its cost.
  if (trial.cost() == trial.time_s) {
    strategy_->observe(trial);
  } else {
    strategy_->observe(
        {.number = trial.number, .config = trial.config, .status = trial.status, .time_s = trial.cost()});
  }
}

} // namespace ridgeline::study
