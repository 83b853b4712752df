// Numbers a kernel's tiles, or a fusion group's turns, by their digits. Of the digits that a call's sizes
// shorten, the longest goes first, so that the call can leave out the end of the grid.
#pragma once

#include "core/compiler/ir/index.h"
#include "core/space/trial/unit.h"

namespace ridgeline::lower::gpu {

class Numbering {
public:
  // The outermost first. `sized` says how many of this digit's values a call needs.
  void add(std::int64_t radix, const std::optional<SizedGrid>& sized = std::nullopt);

  // In the order that they were added.
  [[nodiscard]] std::vector<ir::Index> digits(const ir::Index& number) const;
  [[nodiscard]] std::optional<SizedGrid> sized_grid() const;

private:
  std::vector<std::int64_t> radices_;
  std::ptrdiff_t lead_ = 0;
  std::optional<SizedGrid> sized_; // The lead's.
};

} // namespace ridgeline::lower::gpu
