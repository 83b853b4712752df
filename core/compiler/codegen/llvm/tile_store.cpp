#include "core/compiler/codegen/llvm/tile_store.h"
#include "core/compiler/schedule/cpu/tiling.h"

namespace ridgeline::codegen {
namespace {

void store_transposed(Ir& ir, const GridShape& shape, const View& view, const Values& values) {
  for (std::int64_t vector = 0; vector < shape.vectors; ++vector) {
    for (std::int64_t first = 0; first < shape.rows; first += shape.lanes) {
      Values rows;
      for (std::int64_t row = first; row < std::min(shape.rows, first + shape.lanes); ++row) {
        rows.push_back(values[row * shape.vectors + vector]);
      }
      const Values columns = ir.transpose(rows);
      for (std::int64_t lane = 0; lane < shape.active(vector); ++lane) {
        const Int offset = shape.offset(view, first, vector) + view.strides[shape.column_axis] * lane;
        ir.store(ir.advance(view.pointer, offset), columns[lane], {shape.lanes, std::ssize(rows)});
      }
    }
  }
}

void store(Ir& ir, const GridShape& shape, const View& view, const Values& values, bool streaming) {
  if (shape.lanes > 1 && !shape.limit && !view.is_dense_along(shape.column_axis) &&
      view.is_dense_along(shape.row_axis) && shape.rows >= schedule::min_transposed_rows) {
    store_transposed(ir, shape, view, values);
    return;
  }
  for (std::int64_t i = 0; i < shape.size(); ++i) {
    const std::int64_t vector = i % shape.vectors;
    Value at = ir.advance(view.pointer, shape.offset(view, i / shape.vectors, vector));
    if (streaming && shape.active(vector) == shape.lanes && !shape.is_limited(vector)) {
      ir.store_streaming(at, values[i]);
    } else {
      ir.store(at, values[i], shape.lanes_of(view, vector));
    }
  }
}

} // namespace

void emit_tile_store(Ir& ir, const Tile& tile, const GridShape& shape, Values sums) {
  const ir::Nest& nest = tile.nest;
  const auto with_earlier = [&] {
    Grid earlier(ir, shape, {tile.partials});
    Values joined;
    for (std::int64_t i = 0; i < shape.size(); ++i) {
      joined.push_back(ir.apply(combining_op(nest.reduction), sums[i],
                                earlier.load(0, i / shape.vectors, i % shape.vectors)));
    }
    return joined;
  };
  sums = ir.branch(tile.first, [&] { return sums; }, with_earlier);

  const auto finish = [&] {
    Grid grid(ir, shape, tile.reads);
    Values results = sums;
    for (std::int64_t i = 0; i < shape.size(); ++i) {
      for (const tensor::Expr& stage : nest.epilogue) {
        results[i] = grid.evaluate(stage, i / shape.vectors, i % shape.vectors, results[i]);
      }
    }
    // The caller's pointer need only be aligned for an element.
    const Int streaming = tile.plan.streams ? ir.is_aligned(tile.output.pointer, shape.lanes) : Int(0);
    ir.choose(
        streaming, [&] { store(ir, shape, tile.output, results, true); },
        [&] { store(ir, shape, tile.output, results, false); });
  };
  const bool alike = nest.epilogue.empty() && !tile.plan.partials;
  ir.choose(alike ? Int(1) : tile.last, finish, [&] { store(ir, shape, tile.partials, sums, false); });
}

} // namespace ridgeline::codegen
