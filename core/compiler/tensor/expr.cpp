#include "core/compiler/tensor/expr.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace ridgeline::tensor {
namespace {

Type common_type(Type a, Type b) {
  if (is_real(a) || is_real(b)) {
    return a == Type::f64 || b == Type::f64 ? Type::f64 : Type::f32;
  }
  return arithmetic_type(a) == Type::i64 ? Type::i64 : arithmetic_type(b);
}

} // namespace

const char* to_string(Op op) {
  constexpr std::array names{"number",
                             "read",
                             "+",
                             "-",
                             "*",
                             "/",
                             "min",
                             "max",
                             "relu",
                             "-",
                             "abs",
                             "<",
                             "<=",
                             "==",
                             "!=",
                             "&&",
                             "||",
                             "select",
                             "cast",
                             "floor",
                             "round",
                             "sqrt",
                             "&",
                             ">>",
                             "f16_from_bytes",
                             "f32_from_bits",
                             "fma",
                             "dot4",
                             "total",
                             "join",
                             "join",
                             "dot4",
                             "dot2",
                             "dot2",
                             "exp",
                             "expm1",
                             "log",
                             "log1p",
                             "tanh",
                             "erf",
                             "sigmoid",
                             "gelu",
                             "sin",
                             "cos",
                             "pow"};
  static_assert(names.size() == static_cast<std::size_t>(Op::pow) + 1);
  return names.at(static_cast<std::size_t>(op));
}

bool needs_real(Op op) {
  return op == Op::divide || op == Op::sqrt || op >= Op::exp;
}

Expr number(long double value, Type type) {
  return {.type = type, .number = is_real(type) ? load(type, bytes_of(type, value).data()) : value};
}

Expr read_of(int position, Type type) {
  return {.op = Op::read, .type = type, .read = position};
}

Expr cast(Expr expr, Type type) {
  if (expr.op == Op::number && (is_real(type) || holds(type, expr.number))) {
    return number(expr.number, type);
  }
  if (arithmetic_type(expr.type) == arithmetic_type(type) && holds_all(type, expr.type)) {
    return expr;
  }
  if (type == Type::boolean) {
    const Expr zero = number(0, expr.type);
    return applied(Op::not_equal, {std::move(expr), zero});
  }
  return {.op = Op::cast, .type = type, .operands = {std::move(expr)}};
}

Expr applied(Op op, std::vector<Expr> operands) {
  if (op == Op::f16_from_bytes) {
    return {.op = op,
            .type = Type::f16,
            .operands = {cast(std::move(operands[0]), Type::i32), cast(std::move(operands[1]), Type::i32)}};
  }
  if (op == Op::multiply_add) {
    std::ranges::for_each(operands, [](Expr& operand) { operand = cast(std::move(operand), Type::f32); });
    return {.op = op, .operands = std::move(operands)};
  }
  if (op >= Op::f32_from_bits && op <= Op::dot_bf16) {
    return {.op = op,
            .type = op == Op::dot_bf16 || op == Op::f32_from_bits ? Type::f32 : Type::i32,
            .operands = std::move(operands)};
  }
  if ((op == Op::floor || op == Op::round) && is_integer(operands.front().type)) {
    return std::move(operands.front());
  }
  const bool is_logical = op == Op::logical_and || op == Op::logical_or;
  const auto values = operands.begin() + (op == Op::select ? 1 : 0);
  Type common = common_type(values->type, operands.back().type);
  common = is_logical ? Type::boolean : needs_real(op) ? real_type(common) : common;
  for (auto operand = operands.begin(); operand != operands.end(); ++operand) {
    *operand = cast(std::move(*operand), operand < values ? Type::boolean : common);
  }
  const bool picks = op == Op::select || op == Op::min || op == Op::max || op == Op::relu;
  const Type type = op >= Op::less && op <= Op::not_equal           ? Type::boolean
                    : picks && values->type == operands.back().type ? values->type
                                                                    : common;
  return {.op = op, .type = type, .operands = std::move(operands)};
}

const char* to_string(Reduction reduction) {
  constexpr std::array signs{"=", "+=", "*=", "max=", "min="};
  return signs.at(static_cast<std::size_t>(reduction));
}

Op combining_op(Reduction reduction) {
  return reduction == Reduction::max       ? Op::max
         : reduction == Reduction::min     ? Op::min
         : reduction == Reduction::product ? Op::multiply
                                           : Op::add;
}

long double identity(Reduction reduction, Type type) {
  switch (reduction) {
  case Reduction::max:
    return is_real(type) ? -HUGE_VALL : lowest_of(type);
  case Reduction::min:
    return is_real(type) ? HUGE_VALL : highest_of(type);
  default:
    return reduction == Reduction::product ? 1 : 0;
  }
}

} // namespace ridgeline::tensor
