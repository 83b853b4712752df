// A box within a tensor, and the reference's view of the elements there.
#pragma once

#include "core/compiler/tensor/program.h"
#include "core/compiler/tensor/reference/rounding.h"

namespace ridgeline::tensor {

// A range for each dimension.
struct Box {
  std::vector<Range> ranges;

  [[nodiscard]] static Box whole(const Tensor& tensor);
  [[nodiscard]] std::int64_t extent(std::size_t dim) const { return ranges[dim].high - ranges[dim].low + 1; }
  [[nodiscard]] std::int64_t elements() const;
};

// Dense and row-major over its box. It is either an input, in the caller's memory, or what a stage has
// computed.
struct Region {
  const Tensor* tensor = nullptr;
  Box box;
  const void* input = nullptr;
  std::vector<Bounded> values;

  // Where the element that an affine access makes at each point lies.
  [[nodiscard]] Affine offset_of(const Access& access, std::size_t axes) const;
  // Fills `into` from `first`, `first + stride` and so on.
  void read(std::int64_t first, std::int64_t stride, std::span<Bounded> into) const;
  [[nodiscard]] Bounded at(std::int64_t offset) const {
    Bounded element;
    read(offset, 0, {&element, 1});
    return element;
  }
};

// Calls `visit` for each innermost row of `box`, with its offsets in `within` and in `box`, and its length.
template <typename Visit>
void for_rows(const Box& box, const Box& within, Visit visit) {
  const std::size_t rank = box.ranges.size();
  const std::int64_t length = rank == 0 ? 1 : box.extent(rank - 1);
  for (std::int64_t done = 0, count = box.elements(); done < count; done += length) {
    std::int64_t offset = 0;
    std::int64_t rest = done;
    std::int64_t stride = 1;
    for (std::size_t dim = rank; dim-- > 0;) {
      offset += (box.ranges[dim].low - within.ranges[dim].low + rest % box.extent(dim)) * stride;
      rest /= box.extent(dim);
      stride *= within.extent(dim);
    }
    visit(offset, done, length);
  }
}

} // namespace ridgeline::tensor
