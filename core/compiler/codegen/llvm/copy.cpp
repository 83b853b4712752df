#include "core/compiler/codegen/llvm/copy.h"

#include "core/compiler/codegen/llvm/block_list.h"

#include <numeric>

namespace ridgeline::codegen {
namespace {

Int index_at(Ir& ir, const schedule::CpuPlan& plan, const tensor::Index& index, const Point& point) {
  Int value = value_at(index.affine, point);
  for (const tensor::Quotient& quotient : index.quotients) {
    const Int of = value_at(quotient.of, point);
    value = value + (quotient.remainder ? of % quotient.divisor : of / quotient.divisor) * quotient.factor;
  }
  for (const tensor::Lookup& lookup : index.lookups) {
    const Int given = ir.load_whole(
        ir.advance(buffer_start(ir, plan, lookup.tensor), value_at(lookup.indices.front(), point)));
    const Int place = select(given < 0, given + lookup.size, given);
    value = value + select(place < 0, lookup.size, min(place, lookup.size));
  }
  return value;
}

// Whether stepping along the copy's last axis steps along the source's last dimension, and no other.
bool lines_are_contiguous(const schedule::Copy& copy) {
  const std::size_t axis = copy.axes.size() - 1;
  const std::vector<tensor::Index>& indices = copy.source.indices;
  return indices.back().is_affine() && indices.back().affine.factors[axis] == 1 &&
         std::none_of(indices.begin(), indices.end() - 1,
                      [&](const tensor::Index& index) { return index.uses(axis); });
}

} // namespace

void emit_copy(Ir& ir, const schedule::CpuPlan& plan, const schedule::Copy& copy, const Int& part,
               std::int64_t parts) {
  Value source = buffer_start(ir, plan, copy.source.tensor);
  Value target = buffer_start(ir, plan, copy.buffer);
  const std::int64_t length = copy.axes.back().extent;
  const std::int64_t lanes = lines_are_contiguous(copy) ? plan.target.vector_bytes() / size_of(plan.type) : 1;
  std::vector<int> outer(copy.axes.size() - 1);
  std::iota(outer.begin(), outer.end(), 0);

  const auto copy_vector = [&](const Point& point, Value into, std::int64_t active) {
    Int inside = 1;
    Int offset = 0;
    std::vector<Bound> bounds;
    for (std::size_t dim = 0; dim < copy.source_shape.size(); ++dim) {
      const tensor::Range range = range_of(copy.source.indices[dim], copy.axes);
      const Int index = index_at(ir, plan, copy.source.indices[dim], point);
      offset = offset * copy.source_shape[dim] + index;
      if (range.low >= 0 && range.high < copy.source_shape[dim]) {
        continue;
      }
      if (dim + 1 == copy.source_shape.size() && lanes > 1) {
        bounds.push_back({index, 1, copy.source_shape[dim]});
      } else {
        const Int not_before = -1 < index;
        inside = inside & not_before & (index < copy.source_shape[dim]);
      }
    }
    const auto load = [&] {
      return Values{ir.load_within(ir.advance(source, offset), {lanes, active}, bounds, copy.padding)};
    };
    ir.store(
        into,
        ir.branch(inside, load, [&] { return Values{ir.splat_as_loaded(source, copy.padding, lanes)}; })[0],
        {lanes, active});
  };

  const Share lines(plan.buffers[copy.buffer].elements / length, parts == 1 ? Int(0) : part, parts);
  ir.repeat(lines.count, [&](const Int& i) {
    const Int line = lines.first + i;
    Point point(copy.axes.size());
    set_digits(point, copy.axes, outer, line);
    Value into = ir.advance(target, line * length);
    const auto for_vectors = [&](const Int& first, std::int64_t count, const auto& body) {
      ir.repeat(count / lanes, [&](const Int& vector) { body(first + vector * lanes, lanes); });
      if (count % lanes != 0) {
        body(first + count / lanes * lanes, count % lanes);
      }
    };
    const auto copy_at = [&](const Int& column, std::int64_t active) {
      point.back() = column;
      copy_vector(point, ir.advance(into, column), active);
    };
    if (!copy.pattern) {
      for_vectors(0, length, copy_at);
      return;
    }
    for_vectors(0, length, [&](const Int& column, std::int64_t active) {
      ir.store(ir.advance(into, column), ir.splat_as_loaded(source, 0, lanes), {lanes, active});
    });
    const BlockList blocks(ir, *copy.pattern);
    const Share row = blocks.of_row(line / copy.pattern->block_rows);
    ir.repeat(
        row.count,
        [&](const Int& block) {
          for_vectors(blocks.first_column(row.first + block), copy.pattern->block_columns, copy_at);
        },
        true);
  });
}

} // namespace ridgeline::codegen
