// The genetic search, with one Q-network that chooses where to cut the parents and one that chooses the knob
// to mutate. Both learn within the study, from the results of the children that they shaped.
#pragma once

#include "core/tuner/search/options.h"
#include "core/tuner/search/strategy.h"

#include <memory>

namespace ridgeline::search {

[[nodiscard]] std::vector<OptionSpec> ga_dqn_options();
[[nodiscard]] std::unique_ptr<Strategy> make_ga_dqn(const Space& space, const Prior& prior,
                                                    std::uint64_t seed, const Options& options);

} // namespace ridgeline::search
