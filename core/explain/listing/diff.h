// What differs between two listings.
#pragma once

#include <string>

namespace ridgeline::analysis {

// Each line starts with ' ', '-' or '+', and a line of "@@" stands for those left out between two changes.
// Empty if nothing differs. Spacing, and the numbers of values, labels and addresses, do not count: one more
// instruction would otherwise change every line after it.
[[nodiscard]] std::string diff_listings(const std::string& before, const std::string& after);

} // namespace ridgeline::analysis
