// Fits a Forest with XGBoost, on the calling thread alone, and the same for the same seed. The library is
// loaded on first use, so that no other command waits for it.
#pragma once

#include "core/tuner/search/models/forest.h"

#include <string>

namespace ridgeline::search {

struct Examples {
  std::vector<std::vector<float>> rows;
  std::vector<float> labels;
  std::vector<unsigned> groups; // The sizes of the runs of rows that are ranked together; empty for one run.
};

struct Boosting {
  std::string loss = "regression"; // Or "rank".
  std::size_t trees = 50;
  std::size_t depth = 6;
  double learning_rate = 0.2;
  double column_share = 1; // Of the columns, what each tree may use.
  std::uint32_t seed = 0;
};

// Whatever the loss, the forest predicts on the labels' scale. Both throw WorkError.
[[nodiscard]] Forest fit_forest(const Examples& examples, const Boosting& boosting);
void load_xgboost();

} // namespace ridgeline::search
