// Configs drawn at random: the baseline that any other strategy must beat.
#pragma once

#include "core/tuner/search/strategy.h"

#include <memory>

namespace ridgeline::search {

[[nodiscard]] std::unique_ptr<Strategy> make_random(const Space& space, const Prior& prior,
                                                    std::uint64_t seed);

} // namespace ridgeline::search
