// The table of strategies.
#pragma once

#include "core/search/strategy.h"

#include <memory>
#include <string>

namespace ridgeline::search {

struct StrategyEntry {
  std::string name;
  std::string summary;
  // The space and the prior must outlive the strategy.
  std::unique_ptr<Strategy> (*make)(const Space& space, const Prior& prior, std::uint64_t seed) = nullptr;
};

// The default comes first.
[[nodiscard]] const std::vector<StrategyEntry>& strategies();
// Throws InputError, listing the known ones.
[[nodiscard]] const StrategyEntry& find_strategy(const std::string& name);

} // namespace ridgeline::search
