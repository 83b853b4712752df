// The cache lines that an operand touches in a box of a nest's axes.
#pragma once

#include <cstdint>
#include <vector>

namespace ridgeline::analysis {

struct Footprint {
  double bytes = 0;
  // What it takes up in a cache whose sets are chosen by the address within a page. Runs that lie a large
  // power of two apart fall on few sets.
  double crowded_bytes = 0;
};

// Both lists have an entry for each axis, and strides are in elements.
[[nodiscard]] Footprint footprint(const std::vector<std::int64_t>& strides,
                                  const std::vector<double>& extents, int element_bytes);

// The share of a working set that is still in a cache when it is next used.
[[nodiscard]] double kept_share(double bytes, double capacity);

} // namespace ridgeline::analysis
