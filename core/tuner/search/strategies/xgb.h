// An XGBoost model of the results so far, searched by annealing, with some random configs in between. One fit
// serves several trials and sees a bounded sample of them, so a choice costs the same late in a study as
// early.
#pragma once

#include "core/tuner/search/options.h"
#include "core/tuner/search/strategy.h"

#include <memory>

namespace ridgeline::search {

[[nodiscard]] std::vector<OptionSpec> xgb_options();
[[nodiscard]] std::unique_ptr<Strategy> make_xgb(const Space& space, const Prior& prior, std::uint64_t seed,
                                                 const Options& options);

} // namespace ridgeline::search
