// Robust summaries of timing samples. Interruptions make a few samples far too slow, so medians stand in for
// means.
#pragma once

#include <vector>

namespace ridgeline::measure {

// None of these takes an empty list.
[[nodiscard]] double median(std::vector<double> values);
// The value that this share of the others, rounded down, is below.
[[nodiscard]] double quantile(std::vector<double> values, double share);
// Half the 95% interval of that quantile, from the values' order alone.
[[nodiscard]] double quantile_interval(std::vector<double> values, double share);
// Half the 95% interval of the median; 0 for one value.
[[nodiscard]] double median_interval(const std::vector<double>& values);
// log(a[i] / b[i]), for as many as both have.
[[nodiscard]] std::vector<double> log_ratios(const std::vector<double>& a, const std::vector<double>& b);

} // namespace ridgeline::measure
