// A tile's columns run along one axis, so a short axis wastes the end of every vector. Output axes that lie
// next to each other merge into one, but only if they do so in the operand too. This copies the operand so
// that they do.
#include "core/compiler/rewrite/rewrite.h"

#include <algorithm>

namespace ridgeline::schedule {
namespace {

using tensor::Access;
using tensor::Stage;

// Each element of the copy must be used this often to repay it.
constexpr double min_uses = 16;
constexpr double max_elements = 1 << 26;

std::vector<Stage> gather_stage(const Stage& stage, std::vector<tensor::Tensor>& tensors) {
  std::vector<Access> factors = factors_of(stage);
  if (factors.size() != 2) {
    return {};
  }
  const std::size_t rank = stage.axes.size();
  const auto strides = [&](const Access& access) {
    return offset_of(access, tensors[access.tensor], rank).factors;
  };
  const std::vector<std::int64_t> output = strides(stage.write);
  const std::size_t innermost = std::ranges::find(output, 1) - output.begin();
  if (innermost == rank) {
    return {};
  }
  Access& moved = factors[factors[0].uses(innermost) ? 0 : 1];
  const Access& other = factors[factors[0].uses(innermost) ? 1 : 0];
  const std::vector<std::int64_t> before = strides(moved);
  const std::vector<std::int64_t> beside = strides(other);

  std::vector<std::size_t> columns; // Innermost first.
  bool are_merged = true;
  for (std::size_t axis = innermost; axis < rank && moved.uses(axis) && !other.uses(axis);) {
    columns.push_back(axis);
    are_merged = are_merged && before[axis] == output[axis];
    axis = std::ranges::find(output, output[axis] * stage.axes[axis].extent) - output.begin();
  }
  // Padding parts the rows of an image even where their strides agree.
  for (std::size_t dim = 0; dim < moved.indices.size(); ++dim) {
    const tensor::Range range = range_of(moved.indices[dim], stage.axes);
    are_merged = are_merged && range.low >= 0 && range.high < tensors[moved.tensor].shape[dim];
  }

  Stage copy{.axes = stage.axes};
  std::vector<std::size_t> order;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    copy.axes[axis].reduced = false;
    if (!moved.uses(axis)) {
      copy.axes[axis].extent = 1;
    } else if (std::ranges::count(columns, axis) == 0) {
      order.push_back(axis);
    }
  }
  if (columns.size() < 2 || are_merged || copy.points() > std::min(max_elements, stage.points() / min_uses)) {
    return {};
  }
  // The reduced axes follow the other operand's order, so that they can merge as well.
  std::ranges::stable_sort(order, {}, [&](std::size_t axis) {
    return std::tuple(stage.axes[axis].reduced, -output[axis], -std::abs(beside[axis]));
  });
  order.insert(order.end(), columns.rbegin(), columns.rend());
  std::vector<std::int64_t> shape;
  for (const std::size_t axis : order) {
    shape.push_back(stage.axes[axis].extent);
    copy.write.indices.push_back(tensor::plain_index(axis, rank));
  }
  copy.write.tensor = add_temporary(tensors, stage.write.tensor, std::move(shape));
  tensors.back().type = arithmetic_type(tensors[moved.tensor].type);
  set_factors(copy, {moved});
  moved = copy.write;
  Stage product = stage;
  set_factors(product, factors);
  return {copy, product};
}

} // namespace

std::optional<tensor::Program> im2col(const tensor::Program& program) {
  return rewrite_stages(program, gather_stage);
}

} // namespace ridgeline::schedule
