// The default strategy. It measures the prior's seed configs, and from then on the config near the best ones
// from which a model of all results expects the most improvement. docs/search.md gives the reasons.
#pragma once

#include "core/tuner/search/strategy.h"

#include <memory>

namespace ridgeline::search {

[[nodiscard]] std::unique_ptr<Strategy> make_auto(const Space& space, const Prior& prior, std::uint64_t seed);

} // namespace ridgeline::search
