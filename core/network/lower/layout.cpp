#include "core/network/lower/layout.h"

#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::network {

std::string layout_name(Layout layout, std::int64_t block) {
  return layout == Layout::plain ? "nchw" : layout == Layout::last ? "nhwc" : fmt::format("nchw{}c", block);
}

bool suits(Layout layout, const graph::Shape& shape, std::int64_t block) {
  return layout == Layout::plain ||
         (shape.size() == 4 && (layout == Layout::last || (block > 1 && shape[1] % block == 0)));
}

graph::Shape stored_shape(Layout layout, const graph::Shape& shape, std::int64_t block) {
  return layout == Layout::plain  ? shape
         : layout == Layout::last ? graph::Shape{shape[0], shape[2], shape[3], shape[1]}
                                  : graph::Shape{shape[0], shape[1] / block, shape[2], shape[3], block};
}

bool are_alike(Layout a, Layout b, const graph::Shape& shape, std::int64_t block) {
  const auto innermost = [&](Layout layout) {
    return layout == Layout::plain ? 1 : layout == Layout::last ? shape[1] : block;
  };
  return a == b || shape[2] * shape[3] == 1 || innermost(a) == innermost(b);
}

Indices::Indices(graph::Shape shape, std::int64_t block) : shape_(std::move(shape)), block_(block) {
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    names_.push_back(shape_.size() == 4 ? std::string(1, "nchw"[axis]) : fmt::format("i{}", axis));
  }
}

std::string Indices::with(Layout layout, const std::vector<std::string>& texts) const {
  std::vector<std::string> parts = texts;
  if (layout == Layout::last) {
    std::rotate(parts.begin() + 1, parts.begin() + 2, parts.end());
  } else if (layout == Layout::blocked) {
    parts.emplace_back("ci");
  }
  return parts.empty() ? "[0]" : "[" + join(parts, ",") + "]";
}

std::string Indices::of(Layout layout, const graph::Shape& shape) const {
  std::vector<std::string> texts;
  for (std::size_t own = 0; own < shape.size(); ++own) {
    const std::size_t axis = own + shape_.size() - shape.size();
    texts.push_back(shape[own] != shape_[axis]                             ? "0"
                    : axis == 1 && block_ > 1 && layout != Layout::blocked ? fmt::format("{}*c+ci", block_)
                                                                           : names_[axis]);
  }
  return with(layout, texts);
}

std::vector<std::string> Indices::extents() const {
  std::vector<std::string> words;
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    words.push_back(fmt::format("{}={}", names_[axis], shape_[axis] / (axis == 1 ? block_ : 1)));
  }
  if (block_ > 1) {
    words.push_back(fmt::format("ci={}", block_));
  }
  return words;
}

} // namespace ridgeline::network
