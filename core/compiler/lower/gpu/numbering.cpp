#include "core/compiler/lower/gpu/numbering.h"

#include "core/compiler/ir/builder.h"

#include <algorithm>

namespace ridgeline::lower::gpu {

void Numbering::add(std::int64_t radix, const std::optional<SizedGrid>& sized) {
  if (sized && (!sized_ || radix > radices_[lead_])) {
    lead_ = std::ssize(radices_);
    sized_ = sized;
  }
  radices_.push_back(radix);
}

std::vector<ir::Index> Numbering::digits(const ir::Index& number) const {
  std::vector<ir::Index> radices(radices_.begin(), radices_.end());
  if (!sized_) {
    return ir::digits_of(number, radices);
  }
  std::rotate(radices.begin(), radices.begin() + lead_, radices.begin() + lead_ + 1);
  std::vector<ir::Index> values = ir::digits_of(number, radices);
  std::rotate(values.begin(), values.begin() + 1, values.begin() + lead_ + 1);
  return values;
}

std::optional<SizedGrid> Numbering::sized_grid() const {
  std::optional<SizedGrid> grid = sized_;
  for (std::ptrdiff_t digit = 0; grid && digit < std::ssize(radices_); ++digit) {
    grid->blocks *= digit == lead_ ? 1 : radices_[digit];
  }
  return grid;
}

} // namespace ridgeline::lower::gpu
