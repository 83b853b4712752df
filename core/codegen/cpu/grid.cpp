#include "core/codegen/cpu/grid.h"

namespace ridgeline::codegen {

bool Grid::varies(const tensor::Expr& expr, int axis) const {
  if (expr.op == tensor::Op::read) {
    return expr.read == schedule::result_read || reads_[expr.read].strides[axis] != 0;
  }
  return std::ranges::any_of(expr.operands,
                             [&](const tensor::Expr& operand) { return varies(operand, axis); });
}

Value Grid::load(int read, std::int64_t row, std::int64_t vector) {
  const View& view = reads_[read];
  vector = view.strides[shape_.column_axis] == 0 ? 0 : vector;
  Value& value = known_[{&view, view.strides[shape_.row_axis] == 0 ? 0 : row, vector}];
  if (value == nullptr) {
    value = ir_.load_here(ir_.advance(view.pointer, shape_.offset(view, row, vector)),
                          shape_.lanes_of(view, vector));
  }
  return value;
}

Value Grid::evaluate(const tensor::Expr& expr, std::int64_t row, std::int64_t vector, Value result) {
  if (expr.op == tensor::Op::number) {
    return ir_.splat(expr.number, shape_.lanes);
  }
  if (expr.op == tensor::Op::read) {
    return expr.read == schedule::result_read ? result : load(expr.read, row, vector);
  }
  row = varies(expr, shape_.row_axis) ? row : 0;
  vector = varies(expr, shape_.column_axis) ? vector : 0;
  Value& value = known_[{&expr, row, vector}];
  if (value == nullptr) {
    Value a = evaluate(expr.operands.front(), row, vector, result);
    value = ir_.apply(
        expr.op, a, expr.operands.size() > 1 ? evaluate(expr.operands.back(), row, vector, result) : nullptr);
  }
  return value;
}

} // namespace ridgeline::codegen
