#include "core/compiler/ir/gpu_nest.h"

#include <algorithm>

namespace ridgeline::ir::gpu {

std::int64_t Nest::extent(Group group) const {
  std::int64_t count = 1;
  for (const int axis : groups[group]) {
    count *= axes[axis].extent;
  }
  return count;
}

bool Nest::is_ranged(Group group) const {
  return std::ranges::any_of(groups[group], [&](int axis) { return axes[axis].is_ranged(); });
}

std::int64_t Nest::stride(const Access& operand, Group group) const {
  if (operand.panels) {
    return group == operand.panels->across ? 1 : operand.panels->width;
  }
  return groups[group].empty() ? 0 : axis_stride(operand, groups[group].back());
}

bool Nest::lies_along_k(const Access& operand, Group side) const {
  const std::int64_t across = stride(operand, side);
  return operand.uses[reduced] && (!operand.uses[side] || (across > 2 && stride(operand, reduced) < across));
}

std::optional<Group> Nest::side_of(std::size_t read) const {
  const std::array<bool, 4>& used = reads[read].uses;
  if (!used[reduced] || used[rows] == used[columns] || reads[read].padding != 0) {
    return std::nullopt;
  }
  return used[rows] ? rows : columns;
}

bool Nest::is_sum_of_products() const {
  return reduction == tensor::Reduction::sum && !tensor::Stage{.value = value}.factors().empty();
}

std::int64_t min_stride(const Access& operand, int axis) {
  std::int64_t stride = axis_stride(operand, axis);
  for (const tensor::Quotient& quotient : operand.offset.quotients) {
    stride = quotient.of.factors[axis] != 0 ? std::min(stride, std::abs(quotient.factor)) : stride;
  }
  return stride;
}

std::int64_t axis_stride(const Access& operand, int axis) {
  if (!operand.parts.empty() && operand.parts[operand.main_part].offset.uses(axis)) {
    return min_stride(operand.parts[operand.main_part], axis);
  }
  std::int64_t stride = std::abs(operand.offset.affine.factors[axis]);
  for (const tensor::Quotient& quotient : operand.offset.quotients) {
    stride += quotient.of.factors[axis] != 0 ? std::abs(quotient.factor) : 0;
  }
  for (const tensor::Lookup& lookup : operand.offset.lookups) {
    stride += lookup.indices.front().factors[axis] != 0 ? lookup.factor : 0;
  }
  return stride;
}

} // namespace ridgeline::ir::gpu
