#include "core/search/strategies.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/search/auto.h"
#include "core/search/grid.h"
#include "core/search/random.h"

namespace ridgeline::search {

const std::vector<StrategyEntry>& strategies() {
  static const std::vector<StrategyEntry> table{
      {"auto", "Starts from a model of the machine, then learns from each trial", make_auto},
      {"random", "Draws configs at random", make_random},
      {"grid", "Walks every config in order", make_grid},
  };
  return table;
}

const StrategyEntry& find_strategy(const std::string& name) {
  std::vector<std::string> known;
  for (const StrategyEntry& entry : strategies()) {
    if (entry.name == name) {
      return entry;
    }
    known.push_back(entry.name);
  }
  throw InputError(unknown_name("strategy", name, known));
}

} // namespace ridgeline::search
