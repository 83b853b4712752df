// Simulated annealing over valid neighbours. Measured configs are crossed for free, so the walk spends trials
// only on new ones, and a walk that is hemmed in takes longer steps.
#pragma once

#include "core/tuner/search/options.h"
#include "core/tuner/search/strategy.h"

#include <memory>

namespace ridgeline::search {

[[nodiscard]] std::vector<OptionSpec> anneal_options();
[[nodiscard]] std::unique_ptr<Strategy> make_anneal(const Space& space, const Prior& prior,
                                                    std::uint64_t seed, const Options& options);

} // namespace ridgeline::search
