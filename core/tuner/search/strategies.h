// The table of strategies.
#pragma once

#include "core/tuner/search/options.h"
#include "core/tuner/search/strategy.h"

#include <memory>
#include <string>

namespace ridgeline::search {

struct StrategyEntry {
  std::string name;
  std::string summary;
  std::unique_ptr<Strategy> (*factory)(const Space&, const Prior&, std::uint64_t seed,
                                       const Options&) = nullptr;
  std::vector<OptionSpec> options;
  bool learns = true; // Otherwise the seed alone fixes its configs.

  // Throws InputError on an unknown option or a bad value.
  void check(const OptionValues& given) const { static_cast<void>(Options(name, options, given)); }
  // The space and the prior must outlive the strategy. Throws as `check` does, or if an option does not suit
  // the task.
  [[nodiscard]] std::unique_ptr<Strategy> make(const Space& space, const Prior& prior, std::uint64_t seed,
                                               const OptionValues& given = {}) const {
    return factory(space, prior, seed, Options(name, options, given));
  }
};

// The default comes first.
[[nodiscard]] const std::vector<StrategyEntry>& strategies();
// Throws InputError, listing the known ones.
[[nodiscard]] const StrategyEntry& find_strategy(const std::string& name);

} // namespace ridgeline::search
