#include "core/compiler/schedule/nest_axes.h"

#include <algorithm>

namespace ridgeline::schedule {
namespace {

// With each list that has a number for each axis: the strides of a view, or the factors of a guard.
template <typename Visit>
void for_each_stride_list(ir::Nest& nest, Visit visit) {
  visit(nest.write.view.strides);
  for (ir::Operand& read : nest.reads) {
    visit(read.view.strides);
    for (ir::Guard& guard : read.guards) {
      visit(guard.index.factors);
    }
  }
}

void append_axis(ir::Nest& nest, tensor::Axis axis) {
  nest.extents.emplace_back(axis.extent);
  nest.axes.push_back(std::move(axis));
  for_each_stride_list(nest, [](auto& strides) { strides.push_back(0); });
}

void remove_axis(ir::Nest& nest, std::size_t axis) {
  const auto remove = [&](auto& list) { list.erase(list.begin() + static_cast<std::ptrdiff_t>(axis)); };
  remove(nest.axes);
  remove(nest.extents);
  for_each_stride_list(nest, remove);
}

bool merge_two_axes(ir::Nest& nest) {
  for (std::size_t outer = 0; outer < nest.axes.size(); ++outer) {
    for (std::size_t inner = 0; inner < nest.axes.size(); ++inner) {
      const std::int64_t length = nest.axes[inner].extent;
      bool contiguous = outer != inner && nest.axes[outer].reduced == nest.axes[inner].reduced &&
                        nest.extents[inner].is_fixed();
      for_each_stride_list(nest, [&](const auto& strides) {
        contiguous = contiguous && strides[outer] == strides[inner] * length;
      });
      if (contiguous) {
        ir::Extent& merged = nest.extents[inner] = nest.extents[outer];
        merged.value = merged.value * length;
        for (std::int64_t& each : merged.cases) {
          each *= length;
        }
        nest.axes[inner].name = nest.axes[outer].name + "." + nest.axes[inner].name;
        nest.axes[inner].extent = merged.high();
        remove_axis(nest, outer);
        return true;
      }
    }
  }
  return false;
}

} // namespace

void normalise_axes(ir::Nest& nest) {
  for (std::size_t axis = nest.axes.size(); axis-- > 0;) {
    if (nest.axes[axis].extent == 1) {
      remove_axis(nest, axis);
    }
  }
  while (merge_two_axes(nest)) {
  }
  while (std::ranges::count(nest.axes, false, &tensor::Axis::reduced) < 2) {
    append_axis(nest, {.name = "-"});
  }
  if (std::ranges::none_of(nest.axes, &tensor::Axis::reduced)) {
    append_axis(nest, {.name = "-", .reduced = true});
    nest.reduction = tensor::Reduction::none;
  }
  set_largest_offsets(nest);
}

void narrow_axis(ir::Nest& nest, const std::vector<ir::Buffer>& buffers, int axis, const ir::Index& first,
                 const ir::Extent& extent) {
  const auto move = [&](ir::Operand& operand) {
    if (buffers[operand.view.buffer].memory != ir::Memory::scratch) {
      operand.view.offset = operand.view.offset + first * operand.view.strides[axis];
    }
    for (ir::Guard& guard : operand.guards) {
      guard.base = guard.base + first * guard.index.factors[axis];
    }
  };
  move(nest.write);
  std::ranges::for_each(nest.reads, move);
  nest.extents[axis] = extent;
  nest.axes[axis].extent = extent.high();
}

void split_axis(ir::Nest& nest, int axis, tensor::Axis outer) {
  const std::int64_t length = nest.axes[axis].extent /= outer.extent;
  nest.extents[axis] = length;
  append_axis(nest, std::move(outer));
  for_each_stride_list(nest, [&](auto& strides) { strides.back() = strides[axis] * length; });
  set_largest_offsets(nest);
}

void set_largest_offsets(ir::Nest& nest) {
  const auto set = [](ir::Operand& operand) {
    operand.offset = {.offset = operand.view.offset.constant};
    for (const ir::Index& stride : operand.view.strides) {
      operand.offset.factors.push_back(stride.high() > 0 ? stride.high() : stride.low());
    }
  };
  set(nest.write);
  std::ranges::for_each(nest.reads, set);
}

std::pair<ir::Nest, ir::Nest> split_reduction(const ir::Nest& nest, int axis, std::int64_t pieces,
                                              int partials, std::int64_t output_elements) {
  ir::Nest first = nest;
  first.reads.resize(nest.value_reads);
  first.epilogue.clear();
  split_axis(first, axis, {.name = "piece", .extent = pieces});
  first.write.view.buffer = partials;
  first.write.view.strides.back() = output_elements;
  set_largest_offsets(first);

  // The combining nest keeps the other reads where `epilogue` expects them; each read of `value` becomes the
  // partials.
  ir::Nest second = nest;
  for (int each = 0; each < std::ssize(nest.axes); ++each) {
    if (nest.axes[each].reduced) {
      second.extents[each] = second.axes[each].extent = each == axis ? pieces : 1;
    }
  }
  ir::Operand partial{.view = nest.write.view};
  partial.view.buffer = partials;
  partial.view.strides[axis] = output_elements;
  std::fill_n(second.reads.begin(), nest.value_reads, partial);
  second.value = tensor::read_of(0, nest.type);
  normalise_axes(second);
  return {std::move(first), std::move(second)};
}

} // namespace ridgeline::schedule
