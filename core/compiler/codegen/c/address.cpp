#include "core/compiler/codegen/c/address.h"

#include "core/base/integer.h"

#include <fmt/format.h>

namespace ridgeline::codegen::gpu {
namespace {

// The variable that holds it is then named after the axis.
Index named(const Index& index, const std::string& axis) {
  if (index.atom() == nullptr || index.atom()->kind == ir::Atom::Kind::variable) {
    return index;
  }
  ir::Atom atom = *index.atom();
  atom.name = axis;
  return Index(std::move(atom));
}

// Neighbouring axes that the index takes as one run are not taken apart.
Index value_at(const Nest& nest, const Access& operand, const tensor::Affine& affine, const Point& point) {
  Index value = affine.offset;
  for (std::size_t axis = 0; axis < operand.origins.size(); ++axis) {
    value = value + operand.origins[axis] * affine.factors[axis];
  }
  for (const Group group : ir::gpu::all_groups) {
    const std::vector<int>& axes = nest.groups[group];
    std::int64_t below = 1;
    for (std::size_t end = axes.size(); end > 0;) {
      const std::size_t inner = --end;
      const std::int64_t factor = affine.factors[axes[inner]];
      std::int64_t run = nest.axes[axes[inner]].extent;
      while (end > 0 && affine.factors[axes[end - 1]] == factor * run) {
        run *= nest.axes[axes[--end]].extent;
      }
      const Index part = end > 0 ? point[group] / below % run : point[group] / below;
      value = value + (end == inner ? named(part, nest.axes[axes[inner]].name) : part) * factor;
      below *= run;
    }
  }
  return value;
}

Index value_at(const Frame& frame, const Access& operand, const tensor::Index& index, const Point& point) {
  const Nest& nest = frame.nest;
  Index value = value_at(nest, operand, index.affine, point);
  for (const tensor::Quotient& quotient : index.quotients) {
    const Index of = value_at(nest, operand, quotient.of, point);
    value = value + (quotient.remainder ? of % quotient.divisor : of / quotient.divisor) * quotient.factor;
  }
  for (const tensor::Lookup& lookup : index.lookups) {
    const ir::Buffer& buffer = frame.buffers[lookup.tensor];
    frame.out.require(fmt::format(place_function, frame.out.is_cuda() ? "__device__" : "static",
                                  frame.out.type(Type::i64)));
    const Index offset = value_at(nest, operand, lookup.indices.front(), point);
    value =
        value + looked_up(buffer.name, lookup.tensor, buffer.elements, offset, lookup.size) * lookup.factor;
  }
  return value;
}

Index offset_at(const Frame& frame, const Access& operand, const Point& point) {
  if (operand.sized_offsets.empty()) {
    return value_at(frame, operand, operand.offset, point);
  }
  Index offset;
  for (const ir::gpu::SizedOffset& part : operand.sized_offsets) {
    Index stride = 1;
    for (const int size : part.sizes) {
      stride = stride * frame.block.sizes[size];
    }
    offset = offset + value_at(frame, operand, part.offset, point) * stride;
  }
  return offset;
}

std::int64_t stored_extent(const Nest& nest, const Access& operand, Group group) {
  const bool is_padded = operand.panels && operand.panels->across == group;
  return round_up(nest.extent(group), is_padded ? operand.panels->width : 1);
}

Index panel_offset(const Nest& nest, const Access& operand, const Point& point) {
  const auto [across, along, width] = *operand.panels;
  const std::int64_t length = nest.extent(along);
  return point[batch] * (stored_extent(nest, operand, across) * length) +
         point[across] / width * (width * length) + point[along] * width + point[across] % width;
}

// The guard that keeps the group's outermost axis within a call's size, or null.
const ir::gpu::Guard* size_guard(const Frame& frame, const Access& operand, Group group) {
  const Nest& nest = frame.nest;
  if (nest.groups[group].empty() || !nest.axes[nest.groups[group].front()].is_ranged()) {
    return nullptr;
  }
  const int axis = nest.groups[group].front();
  const auto guard = std::ranges::find_if(operand.guards, [&](const ir::gpu::Guard& each) {
    return each.index == tensor::plain_index(axis, nest.axes.size()) &&
           each.size == frame.block.sizes[nest.axes[axis].size];
  });
  return guard == operand.guards.end() ? nullptr : &*guard;
}

} // namespace

Locator locator(const Frame& frame, const Access& operand, Point point, Group lanes, bool checks_k) {
  return [&frame, &operand, first = std::move(point), lanes, checks_k](const Index& lane, bool clamp) {
    const Nest& nest = frame.nest;
    Location location;
    Point at = first;
    at[lanes] = at[lanes] + lane;
    // Reading the last row again is cheaper than a branch, as long as that keeps the lanes adjacent.
    std::vector<const ir::gpu::Guard*> met;
    for (const Group group : ir::gpu::all_groups) {
      const std::int64_t extent = stored_extent(nest, operand, group);
      const bool is_side = group == rows || group == columns;
      if (!operand.uses[group]) {
        at[group] = 0;
      } else if (const ir::gpu::Guard* guard = size_guard(frame, operand, group);
                 is_side && clamp && guard != nullptr && group != lanes) {
        at[group] = min(at[group], guard->size * (extent / nest.axes[nest.groups[group].front()].extent) - 1);
        met.push_back(guard);
      } else if (is_side && clamp) {
        at[group] = kept_below(at[group], extent);
      } else if (is_side || (group == reduced && checks_k)) {
        location.bounds.push_back({at[group], extent});
      }
    }
    location.offset =
        operand.base + (operand.panels ? panel_offset(nest, operand, at) : offset_at(frame, operand, at));
    for (const ir::gpu::Guard& guard : operand.guards) {
      if (std::ranges::count(met, &guard) == 0) {
        location.bounds.push_back({value_at(frame, operand, guard.index, at), guard.size});
      }
    }
    return location;
  };
}

} // namespace ridgeline::codegen::gpu
