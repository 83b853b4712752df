#include "core/compiler/schedule/cpu/tiling.h"

#include <algorithm>

namespace ridgeline::schedule {

Roles assign_roles(const Nest& nest, const std::vector<Buffer>& buffers, int rows, int columns) {
  Roles roles{.m = {.axis = rows, .extent = nest.axes[rows].extent},
              .n = {.axis = columns, .extent = nest.axes[columns].extent}};
  for (int read = 0; read < static_cast<int>(nest.value_reads); ++read) {
    const Operand& operand = nest.reads[read];
    if ((operand.stride(rows) == 0) != (operand.stride(columns) == 0)) {
      Roles::Side& side = operand.stride(rows) == 0 ? roles.n : roles.m;
      side.reads.push_back(read);
      // A stage that runs once and reads each element once gains nothing from a copy.
      if (buffers[operand.view.buffer].constant && nest.is_fixed(read) &&
          (nest.terms() > 1 || !buffers[nest.write.view.buffer].constant)) {
        side.constants.push_back(read);
      }
    }
  }
  std::vector<int> others;
  for (int axis = 0; axis < std::ssize(nest.axes); ++axis) {
    if (!nest.axes[axis].reduced && axis != rows && axis != columns) {
      others.push_back(axis);
    }
  }
  // An axis that is short-strided in any large tensor turns fast, so that its cache lines are used while they
  // last.
  std::ranges::stable_sort(others, std::greater(), [&](int axis) {
    std::int64_t minimum = nest.write.stride(axis);
    for (const Operand& read : nest.reads) {
      if (read.stride(axis) != 0 &&
          2 * buffers[read.view.buffer].elements >= buffers[nest.write.view.buffer].elements &&
          !buffers[read.view.buffer].constant) {
        minimum = std::min(minimum, std::abs(read.stride(axis)));
      }
    }
    return minimum;
  });
  for (const int axis : others) {
    const auto reads_axis = [&](const Roles::Side& side) {
      return std::ranges::any_of(side.reads, [&](int read) { return nest.reads[read].stride(axis) != 0; });
    };
    if (reads_axis(roles.m) && reads_axis(roles.n)) {
      roles.batch_axes.push_back(axis);
      roles.batch *= nest.axes[axis].extent;
    } else {
      Roles::Side& side = reads_axis(roles.n) ? roles.n : roles.m;
      side.outer_axes.push_back(axis);
      side.lines *= nest.axes[axis].extent;
    }
  }
  // The panels are numbered by batch and line, so how many of those there are must be known.
  const auto varies = [&](int axis) { return !nest.extents[axis].is_fixed(); };
  for (Roles::Side* side : {&roles.m, &roles.n}) {
    if (std::ranges::any_of(roles.batch_axes, varies) || std::ranges::any_of(side->outer_axes, varies)) {
      side->constants.clear();
    }
  }
  return roles;
}

} // namespace ridgeline::schedule
