#include "core/tuner/search/models/cost_model.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tuner/search/models/climb.h"
#include "core/tuner/search/models/feature_sets.h"
#include "core/tuner/search/models/features.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <memory>

namespace ridgeline::search {
namespace {

constexpr std::size_t picks = 8;
constexpr double max_listed = 20'000; // A space up to this size is scored whole.
constexpr std::size_t chains = 32;
constexpr std::size_t chain_steps = 250;

// Trees can predict a speed below zero. This keeps such guesses in order, and their times finite.
double time_of(double speed) {
  constexpr double knee = 0.05;
  return speed > knee ? 1 / speed : (2 - speed / knee) / knee;
}

} // namespace

FeatureSet bind_features(const std::vector<CostModel::Input>& inputs, const std::vector<Knob>& knobs,
                         const Prior& prior) {
  std::vector<FeatureSet> sets;
  for (const CostModel::Input& input : inputs) {
    sets.push_back(input.set == knob_set ? knob_features(knobs, input.columns)
                                         : find_features(input.set, knobs, prior));
    if (sets.back().columns == input.columns) {
      continue;
    }
    if (input.set != knob_set) {
      throw InputError(fmt::format("its '{}' features are from another release; train it again", input.set));
    }
    throw InputError(fmt::format("it reads '{}', and this task's knobs are {}",
                                 *std::ranges::mismatch(input.columns, sets.back().columns).in1,
                                 join(knob_names(knobs), ", ")));
  }
  return joined(std::move(sets));
}

void apply_model(const CostModel& model, const Space& space, Prior& prior) {
  const auto speed = [features = bind_features(model.inputs, space.knobs(), prior),
                      forest = std::make_shared<const Forest>(model.forest)](const Config& config) {
    return forest->predict(features.of(config));
  };
  Climb order{.score = speed,
              .wanted = [](const Config&) { return true; },
              .origins = prior.seed_configs,
              .count = picks};
  Random random(1);
  if (const SpaceSize size = space.size(); size.exact && size.count <= max_listed) {
    for (auto config = space.next(std::nullopt); config; config = space.next(config)) {
      order.origins.push_back(*config);
    }
  } else {
    order.steps = chain_steps;
    for (std::size_t chain = order.origins.size(); chain < chains; ++chain) {
      if (std::optional<Config> origin = space.sample(random)) {
        order.origins.push_back(std::move(*origin));
      }
    }
  }
  std::vector<Config> seed_configs = climb(space, order, random);
  for (const Config& start : prior.seed_configs) {
    if (std::ranges::count(seed_configs, start) == 0) {
      seed_configs.push_back(start);
    }
  }
  prior.seed_configs = std::move(seed_configs);
  prior.foreign = !knows_device(prior);
  prior.estimate_s = [speed](const Config& config) { return time_of(speed(config)); };
}

} // namespace ridgeline::search
