// The longest common subsequence of two lists, by Myers's algorithm.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace ridgeline::analysis {

// The positions in `a` and in `b` of what they share, in order. Lists that differ in thousands of places are
// matched a stretch at a time, which bounds the memory but may miss the longest match.
[[nodiscard]] std::vector<std::pair<std::size_t, std::size_t>>
common_positions(const std::vector<std::size_t>& a, const std::vector<std::size_t>& b);

} // namespace ridgeline::analysis
