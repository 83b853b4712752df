#include "core/compiler/codegen/llvm/copy.h"

namespace ridgeline::codegen {
namespace {

// Whether stepping along the copy's last axis steps along the source's last dimension, and no other.
bool lines_are_contiguous(const ir::Copy& copy) {
  const std::size_t axis = copy.axes.size() - 1;
  const std::vector<tensor::Index>& indices = copy.source.indices;
  return indices.back().is_affine() && indices.back().affine.factors[axis] == 1 &&
         std::none_of(indices.begin(), indices.end() - 1,
                      [&](const tensor::Index& index) { return index.uses(axis); });
}

class LineCopier {
public:
  LineCopier(Ir& ir, Scope& scope, const ir::CopyLine& line)
      : ir_(ir), scope_(scope), line_(line), copy_(line.copy),
        lanes_(lines_are_contiguous(copy_)
                   ? scope.module().target.vector_bytes() / size_of(scope.module().lane_type)
                   : 1) {
    ir::Index start;
    for (std::size_t axis = 0; axis < line.point.size(); ++axis) {
      start = (start + line.point[axis]) * copy_.axes[axis + 1].extent;
    }
    target_ = scope.pointer(copy_.buffer, start);
    // The parts of the addresses that hold for the whole line are worked out here, once.
    std::ranges::for_each(line.point, [&](const ir::Index& digit) { std::ignore = scope.number(digit); });
  }

  void emit() {
    const auto copy_at = [&](const Int& column, const Lanes& lanes) { copy_vector(column, lanes); };
    if (!line_.sparse) {
      for_vectors(0, copy_.extents.back(), copy_at);
      return;
    }
    for_vectors(0, copy_.extents.back(), [&](const Int& column, const Lanes& lanes) {
      ir_.store(ir_.advance(target_, column), ir_.splat_as_loaded(target_, 0, lanes_), lanes);
    });
    Value columns = scope_.pointer(line_.sparse->columns, line_.sparse->blocks.first);
    ir_.repeat(
        scope_.number(line_.sparse->blocks.count),
        [&](const Int& block) {
          for_vectors(ir_.load_whole(ir_.advance(columns, block)), copy_.pattern->block_columns, copy_at);
        },
        true);
  }

private:
  void for_vectors(const Int& first, const ir::Extent& extent,
                   const std::function<void(const Int&, const Lanes&)>& body) {
    const Int count = scope_.number(extent.value);
    ir_.repeat(
        count / lanes_, [&](const Int& vector) { body(first + vector * lanes_, {lanes_, lanes_}); }, true);
    const Int rest = count % lanes_;
    ir_.choose(0 < rest, [&] {
      body(first + (count - rest),
           {lanes_, rest.known.value_or(lanes_), 1, rest.known ? std::nullopt : std::optional(rest)});
    });
  }

  [[nodiscard]] static ir::Index value_at(const tensor::Affine& affine, const std::vector<ir::Index>& point) {
    return dot(point, {affine.factors.begin(), affine.factors.end()}) + affine.offset;
  }

  // `shape` moves on past those of the index's lookups.
  [[nodiscard]] ir::Index index_at(const tensor::Index& index, const std::vector<ir::Index>& point,
                                   std::size_t& shape) const {
    ir::Index value = value_at(index.affine, point);
    for (const tensor::Quotient& quotient : index.quotients) {
      const ir::Index of = value_at(quotient.of, point);
      value = value + (quotient.remainder ? of % quotient.divisor : of / quotient.divisor) * quotient.factor;
    }
    for (const tensor::Lookup& lookup : index.lookups) {
      const std::vector<ir::Index>& sides = copy_.shapes[++shape];
      ir::Index offset;
      for (std::size_t dim = 0; dim < sides.size(); ++dim) {
        offset = offset * sides[dim] + value_at(lookup.indices[dim], point);
      }
      constexpr std::int64_t any = std::int64_t{1} << 57;
      const ir::Index given = ir::element("", lookup.tensor, offset, {-any, any});
      const ir::Index place = select(less(given, 0), given + lookup.size, given);
      value = value + select(less(place, 0), lookup.size, min(place, lookup.size));
    }
    return value;
  }

  void copy_vector(const Int& column, const Lanes& lanes) const {
    Scope scope = scope_;
    std::vector<ir::Index> point = line_.point;
    scope.bind(point.emplace_back(ir::variable("column", {0, copy_.axes.back().extent - 1})), column);
    const std::vector<ir::Index>& sides = copy_.shapes.front();
    Int inside = 1;
    ir::Index offset;
    std::vector<Bound> bounds;
    for (std::size_t dim = 0, shape = 0; dim < sides.size(); ++dim) {
      const tensor::Range range = range_of(copy_.source.indices[dim], copy_.axes);
      const ir::Index index = index_at(copy_.source.indices[dim], point, shape);
      offset = offset * sides[dim] + index;
      if (range.low >= 0 && range.high < sides[dim].high()) {
        continue;
      }
      const Int at = scope.number(index);
      const Int size = scope.number(sides[dim]);
      if (dim + 1 == sides.size() && lanes_ > 1) {
        bounds.push_back({at, 1, size});
      } else {
        const Int not_before = -1 < at;
        inside = inside & not_before & (at < size);
      }
    }
    Value source = scope.pointer(copy_.source.tensor, offset);
    const auto load = [&] { return Values{ir_.load_within(source, lanes, bounds, copy_.padding)}; };
    Value vector = ir_.branch(inside, load,
                              [&] { return Values{ir_.splat_as_loaded(source, copy_.padding, lanes_)}; })[0];
    ir_.store(ir_.advance(target_, column), vector, lanes);
  }

  Ir& ir_;
  Scope& scope_;
  const ir::CopyLine& line_;
  const ir::Copy& copy_;
  std::int64_t lanes_;
  Value target_ = nullptr;
};

} // namespace

void emit_copy(Ir& ir, Scope& scope, const ir::CopyLine& line) {
  LineCopier(ir, scope, line).emit();
}

} // namespace ridgeline::codegen
