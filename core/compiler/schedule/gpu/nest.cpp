#include "core/compiler/schedule/gpu/nest.h"

#include "core/base/integer.h"

#include <algorithm>

namespace ridgeline::schedule::gpu {
namespace {

bool uses(const Access& operand, int axis) {
  return operand.offset.uses(axis) ||
         std::ranges::any_of(operand.guards, [&](const Guard& guard) { return guard.index.uses(axis); });
}

double footprint(const Nest& nest, const Access& operand) {
  double points = 1;
  for (int axis = 0; axis < std::ssize(nest.axes); ++axis) {
    points *= uses(operand, axis) ? static_cast<double>(nest.axes[axis].extent) : 1;
  }
  return points;
}

// Outermost first, as the operand lies in memory.
void order_by(const Access& operand, std::vector<int>& axes) {
  std::ranges::stable_sort(axes, std::greater(), [&](int axis) {
    return axis_stride(operand, axis) == 0 ? INT64_MAX : axis_stride(operand, axis);
  });
}

// Rows are the axes of the reads that the innermost column leaves alone.
void group_by_readers(Nest& nest, const std::vector<int>& outputs) {
  for (const int axis : outputs) {
    bool with_columns = false;
    bool without_columns = false;
    for (std::size_t read = 0; read < nest.value_reads; ++read) {
      if (uses(nest.reads[read], axis)) {
        (uses(nest.reads[read], outputs.back()) ? with_columns : without_columns) = true;
      }
    }
    nest.groups[!without_columns ? columns : with_columns ? batch : rows].push_back(axis);
  }
}

// With nothing to share, all axes are columns, but for one along which a read is transposed.
void group_by_strides(Nest& nest, std::vector<int> outputs) {
  nest.groups[batch].clear();
  for (const Access& read : nest.reads) {
    const auto dense = std::ranges::find(outputs, 1, [&](int axis) { return axis_stride(read, axis); });
    if (dense != outputs.end() && axis_stride(read, outputs.back()) > 1) {
      nest.groups[rows] = {*dense};
      outputs.erase(dense);
      break;
    }
  }
  nest.groups[columns] = std::move(outputs);
}

} // namespace

void group_axes(Nest& nest) {
  nest.groups = {};
  std::vector<int> outputs;
  for (int axis = 0; axis < std::ssize(nest.axes); ++axis) {
    if (nest.axes[axis].extent > 1) {
      (nest.axes[axis].reduced ? nest.groups[reduced] : outputs).push_back(axis);
    }
  }
  order_by(nest.write, outputs);
  if (nest.groups[reduced].empty()) {
    nest.reduction = tensor::Reduction::none;
  } else {
    const auto largest =
        std::ranges::max_element(nest.reads.begin(), nest.reads.begin() + static_cast<int>(nest.value_reads),
                                 {}, [&](const Access& read) { return footprint(nest, read); });
    if (nest.value_reads > 0) {
      order_by(*largest, nest.groups[reduced]);
    }
    group_by_readers(nest, outputs);
  }
  if (nest.groups[rows].empty()) {
    group_by_strides(nest, outputs);
  }
  for (const Group group : all_groups) {
    nest.write.uses[group] = group != reduced;
    for (Access& read : nest.reads) {
      for_each_access(read, [&](Access& each) {
        each.uses[group] =
            std::ranges::any_of(nest.groups[group], [&](int axis) { return uses(each, axis); });
      });
    }
  }
}

double points_in_a_call(const Nest& nest, const Membership& membership) {
  double points = nest.points();
  for (std::size_t shared = 0; shared < membership.axes.size(); ++shared) {
    points = points / static_cast<double>(membership.group->sides[shared]) *
             static_cast<double>(membership.group->extents[shared]);
  }
  return points;
}

std::int64_t BlockGroup::turns() const {
  std::int64_t count = 1;
  for (std::size_t shared = 0; shared < extents.size(); ++shared) {
    count *= ceil_div(extents[shared], sides[shared]);
  }
  return count;
}

} // namespace ridgeline::schedule::gpu
