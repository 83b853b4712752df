// Named numbers about a tiling, on any kind of device, and how a learnt model gets them.
#pragma once

#include "core/space/space.h"

#include <algorithm>

namespace ridgeline::schedule {

// The names are string literals, and the same, in the same order, for every tiling.
using Description = std::vector<std::pair<const char*, float>>;

// `example` is any valid config.
[[nodiscard]] inline FeatureSet feature_set(const std::string& name, const Config& example,
                                            const std::function<Description(const Config&)>& describe) {
  FeatureSet set{.name = name};
  for (const auto& [column, value] : describe(example)) {
    set.columns.push_back(name + ":" + column);
  }
  set.of = [describe](const Config& config) {
    const Description described = describe(config);
    std::vector<float> row(described.size());
    std::ranges::transform(described, row.begin(), &Description::value_type::second);
    return row;
  };
  return set;
}

} // namespace ridgeline::schedule
