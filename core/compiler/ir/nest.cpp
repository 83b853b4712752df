#include "core/compiler/ir/nest.h"

#include <numeric>

namespace ridgeline::ir {

double Nest::points() const {
  return tensor::Stage{.axes = axes}.points();
}

bool Nest::is_fixed(int read) const {
  for (int axis = 0; axis < std::ssize(axes); ++axis) {
    if (reads[read].stride(axis) != 0 && !extents[axis].is_fixed()) {
      return false;
    }
  }
  return reads[read].view.offset.known().has_value();
}

std::vector<const tensor::Expr*> Nest::addends() const {
  std::vector<const tensor::Expr*> parts{&value};
  while (reduction == tensor::Reduction::sum && parts.front()->op == tensor::Op::add &&
         parts.front()->operands[1].op == tensor::Op::multiply) {
    const std::vector<tensor::Expr>& operands = parts.front()->operands;
    parts.front() = &operands[1];
    parts.insert(parts.begin(), operands.data());
  }
  return parts;
}

std::int64_t Nest::terms() const {
  std::int64_t count = 1;
  for (const Axis& axis : axes) {
    count *= axis.reduced ? axis.extent : 1;
  }
  return count;
}

int Nest::sliding_tap(int axis) const {
  for (int tap = 0; tap < std::ssize(axes); ++tap) {
    for (std::size_t read = 0; axes[tap].reduced && read < value_reads; ++read) {
      const std::int64_t along = std::abs(reads[read].stride(axis));
      const std::int64_t across = std::abs(reads[read].stride(tap));
      // Dilation leaves a few steps between the taps.
      if (along > 0 && across > 0 && across <= 4 * along &&
          along / std::gcd(along, across) < axes[tap].extent) {
        return tap;
      }
    }
  }
  return -1;
}

std::vector<int> Nest::reduction_loops(int k_axis, bool dot) const {
  std::vector<int> loops;
  for (int axis = 0; axis < std::ssize(axes); ++axis) {
    if (axes[axis].reduced && axis != k_axis) {
      loops.push_back(axis);
    }
  }
  loops.insert(dot ? loops.end() : loops.begin(), k_axis);
  return loops;
}

} // namespace ridgeline::ir
