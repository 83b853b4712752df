// Cost models and the library: trains one on some studies, scores it on others, and gives what it would see.
#pragma once

#include "core/library/store/library.h"
#include "core/tuner/search/models/boosting.h"
#include "core/tuner/search/models/cost_model.h"

namespace ridgeline::study {

struct Training {
  std::vector<store::StudyId> studies;
  // Names of feature sets. With none: every set that all the studies have.
  std::vector<std::string> features;
  search::Boosting boosting{.trees = 200, .depth = 7, .learning_rate = 0.1, .column_share = 0.8};
};

// Every function here throws InputError if a study lacks the features.

// The columns that `training` would use.
[[nodiscard]] std::vector<search::CostModel::Input> model_inputs(store::Library& library,
                                                                 const Training& training);
[[nodiscard]] FeatureSet features_of(const store::Study& study,
                                     const std::vector<search::CostModel::Input>& inputs);

[[nodiscard]] search::CostModel train_model(store::Library& library, const Training& training);

inline constexpr std::array<std::size_t, 3> regret_picks{1, 5, 10};

struct ModelScore {
  store::Study study;
  bool trained_on = false; // The model has seen this task, so the figures flatter it.
  // Spearman's, between predicted and true speed, with failures slowest. Empty if either is the same
  // throughout.
  std::optional<double> rank_correlation;
  // For each of `regret_picks`: the share of the study's best speed that is lost by measuring only so many of
  // its configs, those that the model rates highest.
  std::array<double, regret_picks.size()> regret{};
};

[[nodiscard]] ModelScore test_model(store::Library& library, const search::CostModel& model,
                                    store::StudyId id);

} // namespace ridgeline::study
