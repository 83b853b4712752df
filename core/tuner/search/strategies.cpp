#include "core/tuner/search/strategies.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tuner/search/strategies/anneal.h"
#include "core/tuner/search/strategies/auto.h"
#include "core/tuner/search/strategies/ga.h"
#include "core/tuner/search/strategies/ga_dqn.h"
#include "core/tuner/search/strategies/grid.h"
#include "core/tuner/search/strategies/random.h"
#include "core/tuner/search/strategies/xgb.h"

namespace ridgeline::search {
namespace {

// For a strategy that takes no options.
template <auto make>
std::unique_ptr<Strategy> plain(const Space& space, const Prior& prior, std::uint64_t seed,
                                const Options& /*none*/) {
  return make(space, prior, seed);
}

} // namespace

const std::vector<StrategyEntry>& strategies() {
  static const std::vector<StrategyEntry> table{
      {"auto", "Starts from a model of the machine, then learns from each trial", plain<make_auto>},
      {.name = "random",
       .summary = "Draws configs at random",
       .factory = plain<make_random>,
       .learns = false},
      {.name = "grid",
       .summary = "Walks every config in order",
       .factory = plain<make_grid>,
       .learns = false},
      {"ga", "Breeds configs from the fastest ones so far", make_ga, ga_options()},
      {"anneal", "Walks from neighbour to neighbour, less and less often uphill", make_anneal,
       anneal_options()},
      {"xgb", "Fits boosted trees to the results, and anneals over them", make_xgb, xgb_options()},
      {"ga-dqn", "As ga, with Q-networks that choose the cut and the knob to mutate", make_ga_dqn,
       ga_dqn_options()},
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
