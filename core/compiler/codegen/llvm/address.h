// Positions in a loop nest, and the addresses that follow from them.
#pragma once

#include "core/compiler/codegen/llvm/builder/ir.h"
#include "core/compiler/schedule/cpu/plan.h"

namespace ridgeline::codegen {

// A value for each axis.
using Point = std::vector<Int>;

// An operand as seen from a tile's corner.
struct View {
  Value pointer = nullptr;
  std::vector<std::int64_t> strides; // For each axis, in elements.
  bool padded = false;               // Its columns fill whole vectors, so they need no mask.
};

// The share of `total` things that one of `parts` takes.
struct Share {
  Share(std::int64_t total, const Int& part, std::int64_t parts)
      : first(part * total / parts),
        count(total % parts == 0 ? Int(total / parts) : (part + 1) * total / parts - first) {}
  Share(const Int& start, const Int& length) : first(start), count(length) {}

  Int first;
  Int count;
};

[[nodiscard]] inline Int value_at(const tensor::Affine& affine, const Point& point) {
  Int value = 0;
  for (std::size_t axis = 0; axis < affine.factors.size(); ++axis) {
    value = value + point[axis] * affine.factors[axis];
  }
  return value + affine.offset;
}

// Sets the `chosen` axes to the digits of `index`, the last turning fastest.
inline void set_digits(Point& point, const std::vector<tensor::Axis>& axes, const std::vector<int>& chosen,
                       Int index) {
  for (std::size_t i = chosen.size(); i-- > 1;) {
    point[chosen[i]] = index % axes[chosen[i]].extent;
    index = index / axes[chosen[i]].extent;
  }
  if (!chosen.empty()) {
    point[chosen.front()] = index;
  }
}

[[nodiscard]] inline Value buffer_start(Ir& ir, const schedule::CpuPlan& plan, int buffer) {
  if (!plan.buffers[buffer].table.empty()) {
    return ir.real_table(plan.buffers[buffer].table, plan.buffers[buffer].type);
  }
  if (plan.buffers[buffer].is_iota) {
    return ir.iota();
  }
  const int argument = plan.buffers[buffer].argument;
  const std::int64_t offset = plan.offsets[buffer];
  return ir.pointing_to(plan.buffers[buffer].type, argument >= 0 ? ir.argument(argument)
                                                   : offset < plan.kept_bytes
                                                       ? ir.shared(offset)
                                                       : ir.transient(offset, plan.kept_bytes));
}

} // namespace ridgeline::codegen
