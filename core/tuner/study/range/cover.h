// From the times of some kernels at some sizes to the fewest kernels that serve the whole range. Each kernel
// holds its own copy of the constant inputs, so one more must be worth more than noise. It sees only numbers.
#pragma once

#include "core/tuner/study/range/range_report.h"

namespace ridgeline::study {

// Every subset of the kernels is tried.
inline constexpr std::size_t max_range_kernels = 14;

struct SizeTimes {
  SizeValues sizes;
  // For each kernel; infinite if it was not timed here. The list may stop short of the last kernels.
  std::vector<double> times_s;

  [[nodiscard]] double time_s(std::size_t kernel) const;
  [[nodiscard]] double fastest_s() const;
};

// The fewest kernels that are within 2% of the fastest at each size in the geometric mean, and within 7% at
// every one. A size that was not timed gets the kernel of the nearest that was. The pieces are in rising
// order, and there are none if no time is finite.
[[nodiscard]] std::vector<Piece> cover_range(const std::vector<tensor::Size>& sizes,
                                             std::vector<SizeTimes> timed);

} // namespace ridgeline::study
