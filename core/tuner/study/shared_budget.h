// One budget for several studies that run in turn. Each gets an equal share of what is left, so what one does
// not use passes to the rest.
#pragma once

#include "core/library/store/records.h"

#include <algorithm>

namespace ridgeline::study {

class SharedBudget {
public:
  SharedBudget(const store::Budget& whole, std::int64_t studies) : left_(whole), studies_(studies) {}

  // Never nothing, so that each study gets a result: a study's first trial runs to its end.
  [[nodiscard]] store::Budget next_share() const {
    constexpr double min_time_s = 0.1;
    store::Budget share = left_;
    if (share.trials) {
      share.trials = std::max<std::int64_t>(1, *share.trials / studies_);
    }
    if (share.time_s) {
      share.time_s = std::max(min_time_s, *share.time_s / static_cast<double>(studies_));
    }
    return share;
  }

  // Once for each study, as it ends.
  void spend(std::int64_t trials, double time_s) {
    left_.trials = left_.trials ? std::optional(*left_.trials - trials) : std::nullopt;
    left_.time_s = left_.time_s ? std::optional(*left_.time_s - time_s) : std::nullopt;
    --studies_;
  }

private:
  store::Budget left_;
  std::int64_t studies_;
};

} // namespace ridgeline::study
