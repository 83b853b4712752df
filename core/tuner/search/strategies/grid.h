// Every valid config in order, with the last knob turning fastest.
#pragma once

#include "core/tuner/search/strategy.h"

#include <memory>

namespace ridgeline::search {

[[nodiscard]] std::unique_ptr<Strategy> make_grid(const Space& space, const Prior& prior, std::uint64_t seed);

} // namespace ridgeline::search
