#include "core/search/strategies.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/search/auto.h"
#include "core/search/grid.h"
#include "core/search/random.h"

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
      {"random", "Draws configs at random", plain<make_random>},
      {"grid", "Walks every config in order", plain<make_grid>},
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
