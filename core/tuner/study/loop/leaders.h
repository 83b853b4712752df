// The best few trials of a study: the entrants of its final race.
#pragma once

#include "core/library/store/records.h"

namespace ridgeline::study {

class Leaders {
public:
  // Gives whether the trial now has the lowest cost.
  bool add(const Trial& trial);

  [[nodiscard]] bool empty() const { return leaders_.empty(); }
  [[nodiscard]] const store::Best& fastest() const { return leaders_.front().best; }
  // Those close enough to the fastest that a fresh timing might change the order, fastest first. A race ranks
  // by time, so with another objective it is only the first.
  [[nodiscard]] std::vector<store::Best> contenders() const;

private:
  struct Leader {
    store::Best best;
    double cost = 0;
  };

  std::vector<Leader> leaders_;
};

} // namespace ridgeline::study
