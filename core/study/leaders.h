// The fastest few trials of a study: the entrants of its final race.
#pragma once

#include "core/store/records.h"

namespace ridgeline::study {

class Leaders {
public:
  // Gives whether the trial is now the fastest.
  bool add(const Trial& trial);
  void remove(const Config& config);

  [[nodiscard]] bool empty() const { return leaders_.empty(); }
  [[nodiscard]] const store::Best& fastest() const { return leaders_.front(); }
  // Those close enough to the fastest that a fresh timing might change the order, fastest first.
  [[nodiscard]] std::vector<store::Best> contenders() const;

private:
  std::vector<store::Best> leaders_;
};

} // namespace ridgeline::study
