// Predicts a score, and how unsure that is, from scored points. Scores of two points are alike by
// exp(-Σ wᵢ dᵢ) over their coordinates' distances, on top of a constant and multiples of a point's guess and
// oddness. The weights are learnt a few steps at a time, so that no one proposal pays for a whole fit.
#pragma once

#include "core/tuner/search/models/features.h"

#include <memory>

namespace ridgeline::search {

struct Prediction {
  double mean = 0;
  double deviation = 0;
};

class GaussianProcess {
public:
  // Takes Features::leanings.
  explicit GaussianProcess(const std::vector<double>& leanings);
  GaussianProcess(const GaussianProcess&) = delete;
  GaussianProcess& operator=(const GaussianProcess&) = delete;
  ~GaussianProcess();

  // The first points have the `scores`. Any further ones are still being measured: they move no mean, but the
  // model is as sure near them as it soon will be. Takes `steps` towards the likeliest weights. Time grows
  // with the cube of the points.
  void fit(const std::vector<const Point*>& points, const std::vector<double>& scores, int steps);

  // The scores of the last fit, with their noise taken out as far as the model can tell.
  [[nodiscard]] std::vector<double> smoothed() const;
  [[nodiscard]] std::vector<Prediction> predict(const std::vector<const Point*>& points) const;

private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

// The mean of max(score - best, 0).
[[nodiscard]] double expected_improvement(const Prediction& prediction, double best);

} // namespace ridgeline::search
