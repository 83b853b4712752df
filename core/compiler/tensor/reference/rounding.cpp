#include "core/compiler/tensor/reference/rounding.h"

#include "core/base/error.h"
#include "core/base/half.h"

#include <algorithm>
#include <numbers>

namespace ridgeline::tensor {
namespace {

constexpr double function_units = 4;
constexpr double loose_units = 2; // OpenCL need not round a quotient or a root correctly.
constexpr double pow_units = 8;

// A function that never falls, such as a rounding, of a value that may lie on either side of one of its
// steps.
template <typename Function>
Bounded stepped(Bounded x, Function function) {
  const double value = function(x.value);
  if (x.error == 0 || !std::isfinite(x.value)) {
    return {value};
  }
  const double low = function(x.value - margin * x.error);
  const double high = function(x.value + margin * x.error);
  return {value, low == high            ? 0
                 : std::isfinite(value) ? std::max(value - low, high - value) / margin
                                        : unknown_error};
}

double rounded_to(Type type, double value) {
  const auto single = static_cast<float>(value);
  return type == Type::f64    ? value
         : type == Type::f16  ? from_f16(to_f16(single))
         : type == Type::bf16 ? from_bf16(to_bf16(single))
                              : single;
}

// A whole number that `x.error` leaves in doubt, which is unknown if it may have wrapped. It keeps its
// likeliest value even so, since a model's constants are computed here.
Bounded uncertain_whole(Bounded x, Type type) {
  const double reach = margin * x.error;
  const bool fits =
      x.value - reach >= lowest_of(type) && x.value + reach < std::min<double>(highest_of(type) + 1, 0x1p53);
  return fits ? Bounded{x.value, x.error, static_cast<std::int64_t>(x.value)}
              : Bounded{x.value, unknown_error, wrapped(type, x.whole)};
}

Bounded converted(Bounded x, Type from, Type to) {
  if (is_real(to)) {
    // An i64 is rounded once, not by way of a double.
    x.value = is_integer(from) && x.error == 0 && to != Type::f64 ? static_cast<float>(x.whole) : x.value;
    return stepped(x, [&](double value) { return rounded_to(to, value); });
  }
  if (is_real(from)) {
    x = stepped(x, [](double value) { return std::isnan(value) ? 0 : std::trunc(value); });
    x.whole = exactly(x.value, to).whole;
  }
  return x.error == 0 ? exactly(wrapped(to, x.whole)) : uncertain_whole(x, to);
}

Bounded compared(Op op, Bounded a, Bounded b, bool are_whole) {
  const auto outcome = [op](auto x, auto y) {
    return op == Op::less ? x < y : op == Op::less_equal ? x <= y : op == Op::equal ? x == y : x != y;
  };
  const double reach = margin * (a.error + b.error);
  Bounded result = exactly(are_whole ? outcome(a.whole, b.whole) : outcome(a.value, b.value));
  result.error = reach > 0 && std::abs(a.value - b.value) <= reach ? 1 / margin : 0;
  return result;
}

Bounded selected(Bounded condition, Bounded yes, Bounded no) {
  Bounded result = condition.whole != 0 ? yes : no;
  if (condition.error != 0) {
    const double gap = std::abs(yes.value - no.value);
    result.error = std::isfinite(gap) ? std::max(yes.error, no.error) + gap / margin : unknown_error;
  }
  return result;
}

// The smaller or the larger. The other one's error counts only as far as it could close the gap.
Bounded extreme(Op op, Bounded a, Bounded b, bool are_whole) {
  const bool is_less = are_whole ? a.whole < b.whole : a.value < b.value;
  if (std::isnan(b.value) || (!std::isnan(a.value) && is_less == (op == Op::max))) {
    std::swap(a, b);
  }
  const double overlap = b.error - std::abs(a.value - b.value) / margin;
  a.error = overlap > a.error ? overlap : a.error;
  return a;
}

// With a negative exponent it is 1 / base^-exponent without its fraction, and 0 for a base of 0.
std::uint64_t whole_power(std::int64_t base, std::int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) {
    return 0;
  }
  std::uint64_t result = 1;
  auto square = static_cast<std::uint64_t>(base);
  for (auto rest = static_cast<std::uint64_t>(exponent); rest != 0; rest /= 2, square *= square) {
    result *= rest % 2 != 0 ? square : 1;
  }
  return result;
}

Bounded whole_result(Op op, Bounded a, Bounded b, Type type) {
  // Unsigned, so that it wraps as a kernel does.
  const auto x = static_cast<std::uint64_t>(a.whole);
  const auto y = static_cast<std::uint64_t>(b.whole);
  const std::uint64_t bits = op == Op::add        ? x + y
                             : op == Op::subtract ? x - y
                             : op == Op::multiply ? x * y
                             : op == Op::pow      ? whole_power(a.whole, b.whole)
                                                  : -x;
  const Bounded exact =
      exactly(wrapped(type, static_cast<std::int64_t>(op == Op::abs && a.whole >= 0 ? x : bits)));
  if (a.error + b.error == 0) {
    return exact;
  }
  return uncertain_whole({exact.value,
                          op == Op::pow ? unknown_error
                          : op == Op::multiply
                              ? std::abs(a.value) * b.error + (std::abs(b.value) + margin * b.error) * a.error
                              : a.error + b.error,
                          exact.whole},
                         type);
}

// Nothing is known of the bits of a number that is in doubt.
Bounded bits_result(Op op, Bounded a, Bounded b, Type type) {
  const std::int64_t count = b.whole & (8 * size_of(arithmetic_type(type)) - 1);
  Bounded result =
      op == Op::f16_from_bytes
          ? Bounded{from_f16(static_cast<std::uint16_t>((a.whole & 0xff) | (b.whole & 0xff) << 8))}
          : exactly(op == Op::bit_and ? a.whole & b.whole : a.whole >> count);
  result.error = a.error + b.error == 0 ? 0 : unknown_error;
  return result;
}

double real_value(Op op, double x, double y) {
  switch (op) {
  case Op::add:
    return x + y;
  case Op::subtract:
    return x - y;
  case Op::multiply:
    return x * y;
  case Op::divide:
    return x / y;
  case Op::sqrt:
    return std::sqrt(x);
  case Op::exp:
    return std::exp(x);
  case Op::expm1:
    return std::expm1(x);
  case Op::log:
    return std::log(x);
  case Op::log1p:
    return std::log1p(x);
  case Op::tanh:
    return std::tanh(x);
  case Op::erf:
    return std::erf(x);
  case Op::sigmoid:
    return 1 / (1 + std::exp(-x));
  case Op::gelu:
    return x == -HUGE_VAL ? 0 : 0.5 * x * std::erfc(-x / std::numbers::sqrt2);
  case Op::sin:
    return std::sin(x);
  case Op::cos:
    return std::cos(x);
  case Op::pow:
    return std::pow(x, y);
  default:
    throw InternalError("the reference does not know an operation");
  }
}

// An operand that rounding could move across zero makes a quotient, root or logarithm meaningless.
double relative(Bounded of) {
  return of.error == 0                        ? 0
         : of.error < std::abs(of.value) / 16 ? of.error / std::abs(of.value)
                                              : unknown_error;
}

// Where an operand or the result is a NaN or an infinity. That is certain unless it rests on a doubtful sign.
Bounded special_result(Op op, Bounded a, Bounded b, double value, const Rounding& rounding) {
  if (std::isnan(value) && (std::isnan(a.value) || std::isnan(b.value))) {
    return {value};
  }
  a.value += op == Op::log1p ? 1 : 0;
  const bool is_doubtful =
      op == Op::pow ? a.error + b.error > 0 && (relative(a) > 1 || b.error > 0 || std::isinf(b.value))
                    : op != Op::add && op != Op::subtract && relative(a) + relative(b) > 1;
  return is_doubtful            ? Bounded{value, unknown_error}
         : std::isfinite(value) ? rounding.round(value, 0, function_units)
                                : Bounded{value};
}

Bounded real_result(Op op, Bounded a, Bounded b, const Rounding& rounding) {
  const double value = real_value(op, a.value, b.value);
  if (!std::isfinite(value) || !std::isfinite(a.value) || !std::isfinite(b.value)) {
    return special_result(op, a, b, value, rounding);
  }
  const double size = std::abs(value);
  switch (op) {
  case Op::add:
  case Op::subtract:
    return rounding.round(value, a.error + b.error);
  case Op::multiply:
    return rounding.round(value, std::abs(a.value) * b.error + (std::abs(b.value) + b.error) * a.error);
  case Op::divide:
    return rounding.round(value, a.error / std::abs(b.value) + size * relative(b), loose_units);
  case Op::sqrt:
    return rounding.round(value, size * relative(a), loose_units);
  case Op::exp:
  case Op::expm1:
    return rounding.round(value,
                          a.error < 1e-3
                              ? 1.01 * a.error * (op == Op::exp ? value : value + 1)
                              : std::exp(a.value + margin * a.error) * std::min(a.error, 1 / margin),
                          function_units);
  case Op::log:
    return rounding.round(value, relative(a), function_units);
  case Op::log1p:
    return rounding.round(value, relative({1 + a.value, a.error}), function_units);
  case Op::sigmoid:
    return rounding.round(value, a.error, 2 * function_units);
  case Op::gelu:
    return rounding.round(value, 1.2 * a.error + function_units * rounding.unit * std::abs(a.value));
  case Op::pow: {
    const double moved =
        std::abs(b.value) * relative(a) + (b.error == 0 ? 0 : std::abs(std::log(a.value)) * b.error);
    return rounding.round(value, moved < 1.0 / 16 ? size * moved : unknown_error, pow_units);
  }
  default:
    return rounding.round(value, 1.2 * a.error, function_units);
  }
}

} // namespace

Bounded exactly(long double value, Type type) {
  if (is_real(type)) {
    return {static_cast<double>(value)};
  }
  const Type wide = arithmetic_type(type);
  return exactly(static_cast<std::int64_t>(std::clamp(value, lowest_of(wide), highest_of(wide))));
}

Bounded Rounding::overflow(double value, double error) const {
  return std::abs(value) - margin * error > largest ? Bounded{std::copysign(HUGE_VAL, value)}
                                                    : Bounded{value, unknown_error};
}

void apply(const Expr& node, std::span<Bounded> a, const Bounded* b, const Bounded* c) {
  const Op op = node.op;
  const Type from = node.operands.back().type;
  const bool are_whole = is_integer(from);
  const bool is_unary = node.operands.size() == 1;
  const auto each = [&](auto function) {
    for (std::size_t i = 0; i < a.size(); ++i) {
      const Bounded other = is_unary ? Bounded() : b[i];
      const bool is_known = a[i].is_known() && other.is_known();
      a[i] = function(a[i], other);
      a[i].error = is_known ? a[i].error : unknown_error;
    }
  };
  switch (op) {
  case Op::select:
    for (std::size_t i = 0; i < a.size(); ++i) {
      a[i] = selected(a[i], b[i], c[i]);
    }
    return;
  case Op::cast:
    return each([&](Bounded x, Bounded) { return converted(x, from, node.type); });
  case Op::less:
  case Op::less_equal:
  case Op::equal:
  case Op::not_equal:
    return each([&](Bounded x, Bounded y) { return compared(op, x, y, are_whole); });
  case Op::min:
  case Op::logical_and:
    return each([&](Bounded x, Bounded y) { return extreme(Op::min, x, y, are_whole); });
  case Op::max:
  case Op::relu:
  case Op::logical_or:
    return each([&](Bounded x, Bounded y) { return extreme(Op::max, x, y, are_whole); });
  case Op::bit_and:
  case Op::shift_right:
  case Op::f16_from_bytes:
    return each([&](Bounded x, Bounded y) { return bits_result(op, x, y, node.type); });
  case Op::floor:
    return each(
        [](Bounded x, Bounded) { return stepped(x, [](double value) { return std::floor(value); }); });
  case Op::round:
    return each(
        [](Bounded x, Bounded) { return stepped(x, [](double value) { return std::nearbyint(value); }); });
  default:
    break;
  }
  if (are_whole) {
    each([&](Bounded x, Bounded y) { return whole_result(op, x, y, node.type); });
  } else if (op == Op::negate || op == Op::abs) {
    each([&](Bounded x, Bounded) { return Bounded{op == Op::abs ? std::abs(x.value) : -x.value, x.error}; });
  } else {
    each([&, rounding = Rounding(node.type)](Bounded x, Bounded y) {
      return real_result(op, x, y, rounding);
    });
  }
}

Bounded stored(Bounded value, Type from, Type to) {
  if (!value.is_known() || to == Type::boolean || (is_integer(from) == is_integer(to) && !is_half(to))) {
    return value;
  }
  if (is_real(to)) {
    // It keeps its unrounded value, so that the measured error includes this rounding.
    const Bounded nearest = converted(value, from, to);
    const auto distance = [&](double side) {
      return std::abs(rounded_to(to, value.value + side * margin * value.error) - value.value);
    };
    return std::isfinite(nearest.value) ? Bounded{value.value, std::max(distance(-1), distance(1)) / margin}
                                        : nearest;
  }
  const double low = to == Type::u8 ? 0 : INT8_MIN;
  Bounded result =
      stepped(value, [&](double x) { return x > low ? std::nearbyint(std::min(x, low + UINT8_MAX)) : low; });
  result.whole = static_cast<std::int64_t>(result.value);
  return result;
}

} // namespace ridgeline::tensor
