// Every result so far, and the bounded sample of them that a model is fitted to. The bound is what keeps a
// proposal's cost the same at trial 10,000 as at trial 200.
#pragma once

#include "core/space/trial/trial.h"

namespace ridgeline::search {

class History {
public:
  struct Sample {
    std::vector<const Config*> configs; // Valid until the next `add`.
    std::vector<double> scores;         // -log(time).
  };

  void add(const Trial& trial);

  [[nodiscard]] std::size_t size() const { return configs_.size(); }
  [[nodiscard]] std::size_t ok() const { return ok_; }

  // At most `maximum` results, best first: the best, the latest, and an even spread of the rest. Only the
  // fastest `modelled_share` of them, which is under 1, keep their scores. The others and the failures get
  // one score, so that a model spends itself on the good region. Needs an ok trial.
  [[nodiscard]] Sample sample(std::size_t maximum, double modelled_share = 0.9) const;

private:
  std::vector<Config> configs_;
  std::vector<double> scores_;      // Minus infinity for a failure.
  std::vector<std::size_t> ranked_; // Positions in both, best first.
  std::size_t ok_ = 0;
};

} // namespace ridgeline::search
