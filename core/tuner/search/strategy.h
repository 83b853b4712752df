// A strategy picks the configs that a study measures next. It never builds or times one, so the same code
// serves every kind of device.
//
// To write one, derive from `Stepwise`, as strategies/anneal.cpp does, and list it in strategies.cpp. The
// tests `EveryStrategy` then hold it to the rules below, and check that each of its options changes the
// search.
#pragma once

#include "core/space/space.h"
#include "core/space/trial/trial.h"

#include <vector>

namespace ridgeline::search {

class Strategy {
public:
  virtual ~Strategy() = default;

  // Up to `count` valid configs, none proposed or observed before. It may be called while earlier ones are
  // still running. Empty once the space is used up.
  [[nodiscard]] virtual std::vector<Config> propose(std::size_t count) = 0;

  // Every trial comes here, failures too, in any order. So do trials that it never proposed: those of a
  // resumed study, and configs that the user asked for. Those may lie outside a narrowed space.
  virtual void observe(const Trial& trial) = 0;
};

} // namespace ridgeline::search
