#include "core/search/strategies.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/search/anneal.h"
#include "core/search/auto.h"
#include "core/search/ga.h"
#include "core/search/ga_dqn.h"
#include "core/search/grid.h"
#include "core/search/random.h"
#include "core/search/xgb.h"

namespace ridgeline::search {
namespace {

template <auto make>
std::unique_ptr<Strategy> plain(const Space& space, const Prior& prior, std::uint64_t seed,
                                const Options& /*none*/) {
  return make(space, prior, seed);
}

} // namespace

const std::vector<StrategyEntry>& strategies() {
  static const std::vector<StrategyEntry> table{
      {"auto", "Starts from a model of the machine, then learns from each trial", plain<make_auto>},
      {"random", "Draws configs at random", plain<make_random>, {}, false},
      {"grid", "Walks every config in order", plain<make_grid>, {}, false},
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
