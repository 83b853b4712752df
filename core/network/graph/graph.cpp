#include "core/network/graph/graph.h"

#include <fmt/format.h>

#include <numeric>

namespace ridgeline::graph {

std::int64_t elements(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

tensor::Reduction Reduce::reduction() const {
  using tensor::Reduction;
  return kind == Kind::max       ? Reduction::max
         : kind == Kind::min     ? Reduction::min
         : kind == Kind::product ? Reduction::product
                                 : Reduction::sum;
}

std::string to_string(const Shape& shape) {
  return fmt::format("{}", fmt::join(shape, "x"));
}

} // namespace ridgeline::graph
