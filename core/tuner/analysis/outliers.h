// A search that stays near its best config gives many trials that are almost alike, and a few that are many
// times slower. Those few can hold more variance than a knob whose other values were tried once each, and so
// hide its effect. This takes them out of one knob's view of the trials.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace ridgeline::analysis {

struct Clipped {
  std::vector<double> values; // None is far above the median of its level. Their mean is 0.
  // The log of the odds against outliers alone putting some levels' medians so far from the rest.
  double evidence = 0;
};

// `values` are logs of times, and `levels` gives each one's level. Every level has a value.
[[nodiscard]] Clipped clip_outliers(std::span<const double> values, std::span<const std::uint8_t> levels,
                                    std::size_t level_count);

} // namespace ridgeline::analysis
