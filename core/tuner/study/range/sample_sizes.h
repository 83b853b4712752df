// Which sizes of a range to measure. They are spread evenly on a logarithmic scale, since the best config
// changes as much from 1 to 8 as from 64 to 512.
#pragma once

#include "core/task/size_ranges.h"

namespace ridgeline::study {

// The finest grid of 2, 3, 5, 9… values of each size that has at most `max_count` points, with the points of
// coarser grids first. If even the corners are too many, the highest comes first, and then the lowest.
[[nodiscard]] std::vector<SizeValues> grid_sizes(const std::vector<tensor::Size>& sizes,
                                                 std::size_t max_count);

// Up to `count` points that follow no grid, and are none of `taken`.
[[nodiscard]] std::vector<SizeValues> scattered_sizes(const std::vector<tensor::Size>& sizes,
                                                      std::size_t count,
                                                      const std::vector<SizeValues>& taken);

// Each doubling of a size counts 1.
[[nodiscard]] double octaves_between(const SizeValues& a, const SizeValues& b);

} // namespace ridgeline::study
