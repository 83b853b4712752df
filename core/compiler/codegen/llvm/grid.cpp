#include "core/compiler/codegen/llvm/grid.h"

#include <array>

namespace ridgeline::codegen {

namespace {

bool adds_dot(const tensor::Expr& expr) {
  return expr.op == tensor::Op::add && expr.operands[1].op == tensor::Op::dot_bytes;
}

} // namespace

bool Grid::varies(const tensor::Expr& expr, int axis) const {
  if (expr.op == tensor::Op::read) {
    // A read may stay put and still cross into its padding, so a loader decides what is shared.
    return expr.read == tensor::result_read || loader_ || reads_[expr.read].moves_along(axis);
  }
  return std::ranges::any_of(expr.operands,
                             [&](const tensor::Expr& operand) { return varies(operand, axis); });
}

Value Grid::load(int read, std::int64_t row, std::int64_t vector) {
  if (loader_) {
    return loader_(read, row, vector);
  }
  const View& view = reads_[read];
  vector = view.moves_along(shape_.column_axis) ? vector : 0;
  Value& value = known_[{&view, view.moves_along(shape_.row_axis) ? row : 0, vector}];
  if (value == nullptr) {
    value = ir_.load_here(ir_.advance(view.pointer, shape_.offset(view, row, vector)),
                          shape_.lanes_of(view, vector));
  }
  return value;
}

Value Grid::evaluate(const tensor::Expr& expr, std::int64_t row, std::int64_t vector, Value result) {
  if (expr.op == tensor::Op::number) {
    return ir_.splat(expr.number, shape_.lanes, expr.type);
  }
  if (expr.op == tensor::Op::read) {
    return expr.read == tensor::result_read ? result : load(expr.read, row, vector);
  }
  row = varies(expr, shape_.row_axis) ? row : 0;
  vector = varies(expr, shape_.column_axis) ? vector : 0;
  Value& value = known_[{&expr, row, vector}];
  if (value == nullptr && adds_dot(expr)) {
    Value sum = evaluate(expr.operands[0], row, vector, result);
    Value a = evaluate(expr.operands[1].operands[0], row, vector, result);
    value = ir_.dot_add(tensor::Op::dot_bytes, a, evaluate(expr.operands[1].operands[1], row, vector, result),
                        sum);
  } else if (value == nullptr) {
    std::array<Value, 3> operands{};
    std::ranges::transform(expr.operands, operands.begin(), [&](const tensor::Expr& operand) {
      return evaluate(operand, row, vector, result);
    });
    value = expr.op == tensor::Op::cast ? ir_.cast(operands[0], expr.type)
                                        : ir_.apply(expr.op, operands[0], operands[1], operands[2]);
  }
  return value;
}

void Grid::evaluate_functions(const tensor::Expr& expr, std::span<const Cell> cells) {
  std::ranges::for_each(expr.operands,
                        [&](const tensor::Expr& operand) { evaluate_functions(operand, cells); });
  const bool is_shared = (shape_.rows > 1 && !varies(expr, shape_.row_axis)) ||
                         (shape_.vectors > 1 && !varies(expr, shape_.column_axis));
  if (expr.op < tensor::Op::exp || expr.operands.size() != 1 || is_shared) {
    return;
  }
  Values operands;
  for (const auto& [row, vector] : cells) {
    operands.push_back(evaluate(expr.operands[0], row, vector));
  }
  const Values results =
      ir_.interleave(std::ssize(cells), [&](std::int64_t i) { return ir_.apply(expr.op, operands[i]); });
  for (std::size_t i = 0; i < cells.size(); ++i) {
    known_[{&expr, cells[i].first, cells[i].second}] = results[i];
  }
}

void Grid::evaluate_chains(const tensor::Expr& expr) {
  std::ranges::for_each(expr.operands, [&](const tensor::Expr& operand) { evaluate_chains(operand); });
  for (std::int64_t i = 0;
       (adds_dot(expr) || expr.op == tensor::Op::dot_nibbles || expr.op == tensor::Op::multiply_add) &&
       i < shape_.size();
       ++i) {
    evaluate(expr, i / shape_.vectors, i % shape_.vectors);
  }
}

Value Grid::accumulate(const ir::Nest& nest, const tensor::Expr& value, Value sum, std::int64_t row,
                       std::int64_t vector) {
  const bool is_dot = value.op >= tensor::Op::dot_bytes && value.op <= tensor::Op::dot_bf16;
  if (nest.reduction == tensor::Reduction::sum && (is_dot || value.op == tensor::Op::multiply)) {
    Value a = evaluate(value.operands[0], row, vector);
    Value b = evaluate(value.operands[1], row, vector);
    return is_dot ? ir_.dot_add(value.op, a, b, sum) : ir_.multiply_add(a, b, sum);
  }
  Value term = evaluate(value, row, vector);
  return nest.reduction == tensor::Reduction::none ? term
                                                   : ir_.apply(combining_op(nest.reduction), sum, term);
}

} // namespace ridgeline::codegen
