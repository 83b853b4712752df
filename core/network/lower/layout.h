// The orders in which an image's elements may lie in memory, and the indices that address them.
#pragma once

#include "core/network/graph/graph.h"

namespace ridgeline::network {

// `plain` is row-major in the graph's shape, and the only one for what is not an image.
enum class Layout : std::uint8_t { plain, last, blocked };
inline constexpr std::array all_layouts{Layout::plain, Layout::last, Layout::blocked};

// As the key `layout` takes it. `block` is the channels in a block, here and below.
[[nodiscard]] std::string layout_name(Layout layout, std::int64_t block);
[[nodiscard]] bool suits(Layout layout, const graph::Shape& shape, std::int64_t block);
// The sizes in memory order.
[[nodiscard]] graph::Shape stored_shape(Layout layout, const graph::Shape& shape, std::int64_t block);
// Whether two layouts put every element in the same place.
[[nodiscard]] bool are_alike(Layout a, Layout b, const graph::Shape& shape, std::int64_t block);

// Names an index for each axis of a shape. With a block above 1, an image's channels have two.
class Indices {
public:
  Indices(graph::Shape shape, std::int64_t block);

  [[nodiscard]] const std::string& name(std::size_t axis) const { return names_[axis]; }
  // "[n,h,w,c]", for a tensor of this shape or of one that broadcasts to it.
  [[nodiscard]] std::string of(Layout layout, const graph::Shape& shape) const;
  [[nodiscard]] std::string of(Layout layout) const { return of(layout, shape_); }
  // The same with these texts in place of the names.
  [[nodiscard]] std::string with(Layout layout, const std::vector<std::string>& texts) const;
  // "n=1", and so on.
  [[nodiscard]] std::vector<std::string> extents() const;

private:
  graph::Shape shape_;
  std::int64_t block_;
  std::vector<std::string> names_;
};

} // namespace ridgeline::network
