// The numbers that a tree model sees of a config. `knobs` is made here for any space; other sets, such as
// `loops` and `bytes`, come with the task's prior.
#pragma once

#include "core/space/space.h"

namespace ridgeline::search {

inline constexpr const char* knob_set = "knobs";

// A number or a bool gives its value. A number also gives "NAME:pow2", whether it is a power of two, and
// "NAME*NEXT", its product with the next number, since knobs that are declared together tend to act together.
// A text gives "NAME=VALUE" for each value. Columns are known by name, so `wanted` can ask for those of a
// model from another space; any that these knobs cannot give is left out.
[[nodiscard]] FeatureSet knob_features(const std::vector<Knob>& knobs,
                                       const std::vector<std::string>& wanted = {});

// Throws InputError, naming the sets that the task has.
[[nodiscard]] FeatureSet find_features(const std::string& name, const std::vector<Knob>& knobs,
                                       const Prior& prior);

// The columns of each set in turn.
[[nodiscard]] FeatureSet joined(std::vector<FeatureSet> sets);

} // namespace ridgeline::search
