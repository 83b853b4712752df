#include "core/compiler/tensor/reference/region.h"

#include "core/compiler/tensor/reference/elements.h"

namespace ridgeline::tensor {

Box Box::whole(const Tensor& tensor) {
  Box box;
  for (const std::int64_t extent : tensor.shape) {
    box.ranges.push_back({0, extent - 1});
  }
  return box;
}

std::int64_t Box::elements() const {
  std::int64_t count = 1;
  for (std::size_t dim = 0; dim < ranges.size(); ++dim) {
    count *= extent(dim);
  }
  return count;
}

Affine Region::offset_of(const Access& access, std::size_t axes) const {
  Tensor dense;
  Access moved = access;
  for (std::size_t dim = 0; dim < box.ranges.size(); ++dim) {
    dense.shape.push_back(box.extent(dim));
    moved.indices[dim].affine.offset -= box.ranges[dim].low;
  }
  return tensor::offset_of(moved, dense, axes);
}

void Region::read(std::int64_t first, std::int64_t stride, std::span<Bounded> into) const {
  const auto fill = [&](auto element) {
    for (std::int64_t i = 0; i < std::ssize(into); ++i) {
      into[i] = element(first + i * stride);
    }
  };
  if (tensor->is_iota) {
    fill([](std::int64_t offset) { return exactly(offset); });
  } else if (input == nullptr) {
    fill([&](std::int64_t offset) { return values[offset]; });
  } else if (tensor->type == Type::boolean) {
    fill([&](std::int64_t offset) { return exactly(static_cast<const char*>(input)[offset] != 0); });
  } else {
    with_elements(tensor->type, input, [&]<typename T>(const T* data) {
      if constexpr (std::is_integral_v<T>) {
        fill([&](std::int64_t offset) { return exactly(data[offset]); });
      } else {
        fill([&](std::int64_t offset) { return Bounded{data[offset]}; });
      }
    });
  }
}

} // namespace ridgeline::tensor
