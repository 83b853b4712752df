// A stage in the form that a GPU kernel has. Its axes fall into four groups, and each group is counted
// through as one flat index, so a convolution has the shape of a matrix product without being copied into
// one.
#pragma once

#include "core/compiler/ir/index.h"

#include <array>

namespace ridgeline::ir::gpu {

// `columns` holds the output's innermost axis, and `reduced` the reduced ones.
enum Group : std::uint8_t { batch, rows, columns, reduced };
inline constexpr std::array all_groups{batch, rows, columns, reduced};

using Point = std::array<Index, 4>; // For each group.

// The operand is padding unless 0 <= index < size.
struct Guard {
  tensor::Index index;
  Index size;
};

// `offset` times the product of some of the sizes that a call is given.
struct SizedOffset {
  tensor::Index offset;
  std::vector<int> sizes; // Positions in Program::sizes.
};

// The layout [batch][across / width][along][across % width], in which the last panel is whole.
struct Panels {
  Group across = columns;
  Group along = reduced;
  std::int64_t width = 1;
};

struct Access {
  int buffer = 0;
  tensor::Index offset; // In elements. A lookup's tensor is a buffer, and its one index an offset.
  // For an argument whose strides depend on a call's sizes, these add up to the offset. `offset` is then that
  // at the largest sizes, by which schedules are chosen.
  std::vector<SizedOffset> sized_offsets;
  std::vector<Guard> guards;
  std::optional<Panels> panels; // In place of `offset`.
  std::array<bool, 4> uses{};   // For each group.
  double padding = 0;           // Its value where a guard fails.
  Index base;                   // What the loops around the nest add to the offset.
  std::vector<Index> origins;   // Empty, or what they add to each axis.

  // If set, `buffer` is never stored, and the element is this formula of `parts`. A guard then makes it zero,
  // and must hold for all of a vector or for none.
  std::optional<tensor::Expr> prologue;
  std::vector<Access> parts; // None of them has a prologue.
  std::size_t main_part = 0; // Whose strides count as the operand's.
};

// The access, and then its parts.
template <typename AnyAccess, typename Visit>
void for_each_access(AnyAccess& access, const Visit& visit) {
  visit(access);
  for (auto& part : access.parts) {
    visit(part);
  }
}

// The members that an ir::Nest has too mean the same here.
struct Nest {
  std::string name;
  std::vector<tensor::Axis> axes;
  std::array<std::vector<int>, 4> groups; // The axes of each, outermost first. None has an extent of 1.
  Access write;
  tensor::Reduction reduction = tensor::Reduction::none;
  std::vector<Access> reads;
  std::size_t value_reads = 0;
  tensor::Expr value;
  std::vector<tensor::Expr> epilogue;
  Type type = Type::f32; // Of `epilogue` too.

  [[nodiscard]] std::int64_t extent(Group group) const;
  [[nodiscard]] double points() const { return tensor::Stage{.axes = axes}.points(); }
  // Whether the extent of any of the group's axes is given with each call.
  [[nodiscard]] bool is_ranged(Group group) const;
  // In elements, along the group's innermost axis.
  [[nodiscard]] std::int64_t stride(const Access& operand, Group group) const;
  // Whether neighbouring threads should read the operand along the reduction axis, not along `side`.
  [[nodiscard]] bool lies_along_k(const Access& operand, Group side) const;
  // The group across which a read of `value` is shared within a block: it uses that and the reduction axis,
  // and not the other side.
  [[nodiscard]] std::optional<Group> side_of(std::size_t read) const;
  // A sum of nothing but a product of reads, so that a zero factor adds nothing.
  [[nodiscard]] bool is_sum_of_products() const;
};

// How far the operand moves, at most, for one step along an axis.
[[nodiscard]] std::int64_t axis_stride(const Access& operand, int axis);
// The smallest move that such a step can make, other than none.
[[nodiscard]] std::int64_t min_stride(const Access& operand, int axis);

} // namespace ridgeline::ir::gpu
