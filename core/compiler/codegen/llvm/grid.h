// Evaluates an expression for each register of a tile. Whatever does not depend on the row, or on the column,
// is computed once and shared, which is where a register tile's savings come from.
#pragma once

#include "core/compiler/codegen/llvm/scope.h"

#include <limits>
#include <map>
#include <span>

namespace ridgeline::codegen {

// How registers map onto a tile's elements.
struct GridShape {
  int row_axis = 0;
  int column_axis = 0;
  int lane_axis = 0; // The column axis, or the k axis.
  std::int64_t rows = 1;
  std::int64_t vectors = 1; // Across.
  std::int64_t lanes = 1;
  std::int64_t elements = 1; // Along the lane axis.
  std::optional<Int> limit;  // The last vector's active lanes, if they are known only as the kernel runs.

  [[nodiscard]] std::int64_t size() const { return rows * vectors; }
  [[nodiscard]] std::int64_t column(std::int64_t vector) const {
    return lane_axis == column_axis ? vector * lanes : vector;
  }
  [[nodiscard]] std::int64_t active(std::int64_t vector) const {
    return std::min(lanes, elements - (lane_axis == column_axis ? vector * lanes : 0));
  }
  [[nodiscard]] Int offset(const View& view, std::int64_t row, std::int64_t vector) const {
    return view.strides[row_axis] * row + view.strides[column_axis] * column(vector);
  }
  [[nodiscard]] bool is_limited(std::int64_t vector) const {
    return limit && (lane_axis != column_axis || vector + 1 == vectors);
  }
  [[nodiscard]] Lanes lanes_of(const View& view, std::int64_t vector) const {
    return {lanes, view.padded ? lanes : active(vector), view.strides[lane_axis],
            !view.padded && is_limited(vector) ? limit : std::nullopt};
  }
};

// What a reduction starts from.
[[nodiscard]] inline Value empty_sum(Ir& ir, const ir::Nest& nest, std::int64_t lanes) {
  return ir.splat(identity(nest.reduction, nest.type), lanes, nest.type);
}

class Grid {
public:
  // Takes the place of plain loads, for a tile that masks or shares them.
  using Loader = std::function<Value(int read, std::int64_t row, std::int64_t vector)>;

  Grid(Ir& ir, GridShape shape, std::vector<View> reads, Loader loader = {})
      : ir_(ir), shape_(shape), reads_(std::move(reads)), loader_(std::move(loader)) {}

  // `result` is the value of tensor::result_read, if the expression has one.
  Value evaluate(const tensor::Expr& expr, std::int64_t row, std::int64_t vector, Value result = nullptr);
  Value load(int read, std::int64_t row, std::int64_t vector);
  // Takes one of the nest's addends into `sum`.
  Value accumulate(const ir::Nest& nest, const tensor::Expr& value, Value sum, std::int64_t row,
                   std::int64_t vector);
  // Evaluates each link of a chain of multiply-adds or dot products for the whole tile before the next, so
  // that few of their operands are live at once.
  void evaluate_chains(const tensor::Expr& expr);
  // Evaluates the expression's transcendental functions for several registers at once, each a row and a
  // vector.
  using Cell = std::pair<std::int64_t, std::int64_t>;
  void evaluate_functions(const tensor::Expr& expr, std::span<const Cell> cells);

private:
  [[nodiscard]] bool varies(const tensor::Expr& expr, int axis) const;

  Ir& ir_;
  GridShape shape_;
  std::vector<View> reads_;
  Loader loader_;
  std::map<std::tuple<const void*, std::int64_t, std::int64_t>, Value> known_;
};

} // namespace ridgeline::codegen
