// A cost model that outlives a study: a forest, and the names of the columns that it reads. It predicts a
// config's speed as a share of its task's best, so studies of different sizes and devices can teach one
// model.
#pragma once

#include "core/space/space.h"
#include "core/tuner/search/models/forest.h"

namespace ridgeline::search {

struct CostModel {
  struct Input {
    std::string set; // A FeatureSet's name.
    std::vector<std::string> columns;
  };

  std::vector<Input> inputs;
  std::string loss;
  std::vector<std::string> tasks; // What it was trained on.
  std::int64_t trials = 0;
  Forest forest;
};

// The model's columns for a task. Throws InputError, saying what the task lacks.
[[nodiscard]] FeatureSet bind_features(const std::vector<CostModel::Input>& inputs,
                                       const std::vector<Knob>& knobs, const Prior& prior);

// Makes the model the prior's estimate, and puts its picks before the prior's seed configs. The first is the
// same whatever the seed. Throws as `bind_features` does.
void apply_model(const CostModel& model, const Space& space, Prior& prior);

} // namespace ridgeline::search
