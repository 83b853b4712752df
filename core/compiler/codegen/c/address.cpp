#include "core/compiler/codegen/c/address.h"

#include "core/base/integer.h"

#include <fmt/format.h>

namespace ridgeline::codegen::gpu {
namespace {

using namespace schedule::gpu;

// Neighbouring axes that the index takes as one run are not taken apart.
Sum value_at(const Nest& nest, const tensor::Affine& affine, const Point& point) {
  Sum value = affine.offset;
  for (const Group group : all_groups) {
    const std::vector<int>& axes = nest.groups[group];
    std::int64_t below = 1;
    for (std::size_t end = axes.size(); end > 0;) {
      const std::size_t inner = --end;
      const std::int64_t factor = affine.factors[axes[inner]];
      std::int64_t run = nest.axes[axes[inner]].extent;
      while (end > 0 && affine.factors[axes[end - 1]] == factor * run) {
        run *= nest.axes[axes[--end]].extent;
      }
      Sum part = end > 0 ? point[group] / below % run : point[group] / below;
      if (part.terms.size() == 1 && part.terms[0].factor == 1 && end == inner) {
        part.terms[0].axis = nest.axes[axes[inner]].name;
      }
      value = value + part * factor;
      below *= run;
    }
  }
  return value;
}

Sum value_at(const Nest& nest, const tensor::Index& index, const Point& point) {
  Sum value = value_at(nest, index.affine, point);
  for (const tensor::Quotient& quotient : index.quotients) {
    const Sum of = value_at(nest, quotient.of, point);
    value = value + (quotient.remainder ? of % quotient.divisor : of / quotient.divisor) * quotient.factor;
  }
  for (const tensor::Lookup& lookup : index.lookups) {
    const schedule::gpu::Buffer& buffer = nest.index_buffers.at(lookup.tensor);
    // A tile may hang over the nest's edge.
    const Sum offset = value_at(nest, lookup.indices.front(), point);
    const std::string at =
        offset.low() >= 0 && offset.high() < buffer.elements
            ? offset.text()
            : fmt::format("max(min((wide)({}), (wide){}), (wide)0)", offset.text(), buffer.elements - 1);
    value = value + Sum(Term{.text = fmt::format("place({}[{}], {})", buffer.name, at, lookup.size),
                             .maximum = lookup.size,
                             .is_compound = true,
                             .varies = offset.varies()}) *
                        lookup.factor;
  }
  return value;
}

std::int64_t stored_extent(const Nest& nest, const Access& operand, Group group) {
  const bool is_padded = operand.panels && operand.panels->across == group;
  return round_up(nest.extent(group), is_padded ? operand.panels->width : 1);
}

Sum panel_offset(const Nest& nest, const Access& operand, const Point& point) {
  const auto [across, along, width] = *operand.panels;
  const std::int64_t length = nest.extent(along);
  return point[batch] * (stored_extent(nest, operand, across) * length) +
         point[across] / width * (width * length) + point[along] * width + point[across] % width;
}

} // namespace

Locator locator(const Nest& nest, const Access& operand, Point point, Group lanes, bool checks_k) {
  return [&nest, &operand, first = std::move(point), lanes, checks_k](const Sum& lane, bool clamp) {
    Location location;
    Point at = first;
    at[lanes] = at[lanes] + lane;
    for (const Group group : all_groups) {
      const std::int64_t extent = stored_extent(nest, operand, group);
      const bool is_side = group == rows || group == columns;
      if (!operand.uses[group]) {
        at[group] = 0;
      } else if (is_side && clamp) {
        at[group] = kept_below(at[group], extent);
      } else if (is_side || (group == reduced && checks_k)) {
        location.bounds.push_back({at[group], extent});
      }
    }
    location.offset = operand.panels ? panel_offset(nest, operand, at) : value_at(nest, operand.offset, at);
    for (const Guard& guard : operand.guards) {
      location.bounds.push_back({value_at(nest, guard.index, at), guard.size});
    }
    return location;
  };
}

} // namespace ridgeline::codegen::gpu
