#include "core/compiler/codegen/c/formula.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compiler/codegen/c/transfer.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

namespace ridgeline::codegen::gpu {
namespace {

using tensor::Op;

// Whether its text needs no brackets as an operand.
bool is_closed(const tensor::Expr& expr) {
  return expr.op == Op::number
             ? !std::signbit(expr.number)
             : expr.op == Op::read || expr.op == Op::min || expr.op == Op::max || expr.op == Op::relu ||
                   expr.op == Op::abs || (expr.op == Op::multiply && is_real(expr.type)) ||
                   (expr.op >= Op::cast && expr.op != Op::sigmoid);
}

// A bound on the size of a whole value.
long double largest_of(const tensor::Expr& expr) {
  const auto operand = [&](std::size_t i) { return largest_of(expr.operands[i]); };
  const long double any = std::max(highest_of(expr.type), -lowest_of(expr.type));
  return expr.op == Op::number                           ? std::abs(expr.number)
         : expr.op == Op::add || expr.op == Op::subtract ? operand(0) + operand(1)
         : expr.op == Op::multiply                       ? operand(0) * operand(1)
         : expr.op == Op::negate || expr.op == Op::abs   ? operand(0)
                                                         : any;
}

Type unsigned_of(Type type) {
  return type == Type::i64 ? Type::u64 : Type::u32;
}

} // namespace

std::string Formula::number(long double value) const {
  if (is_integer(type_)) {
    const char* suffix = type_ != Type::i64 ? "" : out_.is_cuda() ? "LL" : "L";
    const auto whole = static_cast<std::int64_t>(std::clamp(value, lowest_of(type_), highest_of(type_)));
    return out_.spread(whole == lowest_of(type_) ? fmt::format("({}{} - 1)", whole + 1, suffix)
                                                 : fmt::format("{}{}", whole, suffix),
                       type_, width_);
  }
  const bool is_double = type_ == Type::f64;
  if (!std::isfinite(value)) {
    // NVRTC has no INFINITY.
    const char* name = out_.is_cuda()
                           ? (std::isnan(value) ? "__int_as_float(0x7fc00000)" : "__int_as_float(0x7f800000)")
                           : (std::isnan(value) ? "NAN" : "INFINITY");
    return out_.spread(fmt::format("{}{}{}", value < 0 ? "-" : "", is_double ? "(double)" : "", name), type_,
                       width_);
  }
  std::string digits = is_double ? fmt::format("{}", static_cast<double>(value))
                                 : fmt::format("{}", static_cast<float>(value));
  digits += digits.find_first_of(".e") == std::string::npos ? ".0" : "";
  return out_.spread(digits + (is_double ? "" : "f"), type_, width_);
}

std::string Formula::call(const std::string& function, const std::string& arguments) const {
  return fmt::format("{}{}({})", function, out_.is_cuda() && type_ == Type::f32 ? "f" : "", arguments);
}

std::string Formula::helper(const std::string& name, Type result, const std::string& body,
                            const std::string& lines) const {
  std::string full = fmt::format("{}_{}{}", name, to_string(type_),
                                 out_.is_cuda() || width_ == 1 ? "" : fmt::format("x{}", width_));
  const std::string type = type_name(type_);
  out_.require(fmt::format("{} inline {} {}({} x{}) {{\n{}  return {};\n}}",
                           out_.is_cuda() ? "__device__" : "static", type_name(result), full, type,
                           body.find(" y") == std::string::npos ? "" : ", " + type + " y", lines, body));
  return full;
}

std::string Formula::by_lane(const std::string& name, const std::string& function, const std::string& a,
                             const std::string& b) const {
  const std::string arguments = b.empty() ? a : a + ", " + b;
  if (out_.is_cuda() || width_ == 1) {
    return fmt::format("{}({})", function, arguments);
  }
  std::vector<std::string> lanes;
  for (std::int64_t lane = 0; lane < width_; ++lane) {
    lanes.push_back(
        fmt::format("{}(x.s{:x}{})", function, lane, b.empty() ? "" : fmt::format(", y.s{:x}", lane)));
  }
  return fmt::format(
      "{}({})", helper(name, type_, fmt::format("({})({})", type_name(type_), join(lanes, ", "))), arguments);
}

// A fused multiply-add would make a * a - a * a negative, and its root a NaN.
std::string Formula::rounded_product(const std::string& a, const std::string& b) const {
  return fmt::format("{}({}, {})",
                     !out_.is_cuda()      ? helper("mul", type_, "x * y", "#pragma OPENCL FP_CONTRACT OFF\n")
                     : type_ == Type::f64 ? "__dmul_rn"
                                          : "__fmul_rn",
                     a, b);
}

std::string Formula::whole_power(const std::string& a, const std::string& b) const {
  const std::string lines = fmt::format("  {0} result = 1, square = x;\n"
                                        "  for ({0} rest = y; rest != 0; rest /= 2, square *= square) {{\n"
                                        "    result *= rest % 2 != 0 ? square : 1;\n"
                                        "  }}\n",
                                        out_.type(unsigned_of(type_)));
  const std::string body = fmt::format("x != 1 && x != -1 && y < 0 ? 0 : ({})result", out_.type(type_));
  return by_lane("ipow", Formula(out_, type_, 1).helper("ipow", type_, body, lines), a, b);
}

// C's own fmin and fmax drop a NaN.
std::string Formula::extreme(Op op, const std::string& a, const std::string& b) const {
  const std::string name = to_string(op);
  return fmt::format(
      "{}({}, {})",
      is_integer(type_)
          ? name
          : helper(name, type_, op == Op::min ? "x < y || x != x ? x : y" : "x > y || x != x ? x : y"),
      a, b);
}

// In C only unsigned arithmetic may wrap.
std::string Formula::wrapping(Op op, const std::string& a, const std::string& b) const {
  const char* pattern =
      out_.is_cuda() ? "({0})(({1})({2}) {3} ({1})({4}))" : "as_{0}(as_{1}({2}) {3} as_{1}({4}))";
  return fmt::format(fmt::runtime(pattern), type_name(type_), type_name(unsigned_of(type_)), a, to_string(op),
                     b);
}

std::string Formula::converted(const std::string& value, Type to) const {
  return to == type_ ? value
                     : fmt::format(fmt::runtime(out_.is_cuda() ? "({})({})" : "convert_{}({})"),
                                   type_name(to), value);
}

std::string Formula::cast(const std::string& value, Type to) const {
  const Type wide = arithmetic_type(to);
  std::string result = converted(value, wide);
  if (is_real(type_) && is_integer(to)) {
    const std::string end = number(-lowest_of(wide));
    const std::string body =
        !out_.is_cuda()
            ? fmt::format("convert_{}_sat(x != x ? {} : x)", type_name(wide), number(0))
            : fmt::format("x != x ? 0 : x >= {0} ? {1} : x <= -{0} ? {2} : {3}", end,
                          in(wide).number(HUGE_VALL), in(wide).number(-HUGE_VALL), converted("x", wide));
    result = fmt::format("{}({})", helper(fmt::format("{}_of", to_string(wide)), wide, body), value);
  }
  if (is_half(to)) {
    return rounded_text(out_, result, to, out_.is_cuda() ? 1 : width_);
  }
  return to == wide ? result : Formula(out_, to, width_).converted(in(wide).converted(result, to), wide);
}

// A subnormal f16 is a product of normal f32s, since a GPU may flush its own subnormals.
std::string Formula::f16_from_bytes(const std::string& low, const std::string& high) const {
  const auto from_bits = [&](const std::string& bits) {
    return fmt::format("{}({})", out_.is_cuda() ? "__int_as_float" : "as_" + type_name(Type::f32), bits);
  };
  const std::string lines = fmt::format("  const {} size = (x & 255) | (y & 127) << 8;\n"
                                        "  const {} value = size < 1024 ? {} * {} : {};\n",
                                        type_name(type_), type_name(Type::f32), converted("size", Type::f32),
                                        in(Type::f32).number(0x1p-24),
                                        from_bits(fmt::format("(size << 13) + (size < 31744 ? {} : {})",
                                                              number(112 << 23), number(224 << 23))));
  return fmt::format(
      "{}({}, {})", helper("f16_from_bytes", Type::f32, "(128 & y) == 0 ? value : -value", lines), low, high);
}

std::string Formula::function(Op op, const std::string& a, const std::string& b) const {
  switch (op) {
  case Op::min:
  case Op::max:
    return extreme(op, a, b);
  case Op::relu:
    return extreme(Op::max, a, number(0));
  case Op::abs:
    return is_real(type_)
               ? call("fabs", a)
               : fmt::format(
                     "{}({})",
                     helper("abs", type_, extreme(Op::max, "x", wrapping(Op::subtract, number(0), "x"))), a);
  case Op::bit_and:
    return fmt::format("(({}) & ({}))", a, b);
  case Op::shift_right:
    return fmt::format("(({}) >> (({}) & {}))", a, b, number(8 * size_of(type_) - 1));
  case Op::f16_from_bytes:
    return f16_from_bytes(a, b);
  case Op::round:
    return call("rint", a);
  case Op::sin:
  case Op::cos:
  case Op::pow:
    // In PoCL's vector forms of these, a huge or a tiny lane spoils the others.
    return is_integer(type_)
               ? whole_power(a, b)
               : by_lane(to_string(op),
                         to_string(op) + std::string(out_.is_cuda() && type_ == Type::f32 ? "f" : ""), a, b);
  case Op::sigmoid:
    return fmt::format("{0} / ({0} + {1})", number(1), call("exp", "-(" + a + ")"));
  case Op::gelu:
    // Below -40 it is zero, for -∞ too.
    return fmt::format(
        "{}({})",
        helper("gelu", type_,
               fmt::format("{} * {} * ({} + {})", number(0.5), call("fmax", "x, " + number(-40)), number(1),
                           call("erf", "x * " + number(1 / std::numbers::sqrt2)))),
        a);
  default:
    return call(to_string(op), b.empty() ? a : a + ", " + b);
  }
}

std::string Formula::text(const tensor::Expr& expr, const std::function<std::string(int)>& read,
                          bool is_summed) const {
  if (expr.op == Op::number) {
    return in(expr.type).number(expr.number);
  }
  const bool is_vector = !out_.is_cuda() && width_ > 1;
  if (expr.op == Op::read) {
    // Any byte but zero is true.
    return expr.type == Type::boolean
               ? in(Type::i32).extreme(Op::min, read(expr.read), in(Type::i32).number(1))
               : read(expr.read);
  }
  std::array<std::string, 3> bare;
  std::array<std::string, 3> closed;
  for (std::size_t i = 0; i < expr.operands.size(); ++i) {
    bare.at(i) = text(expr.operands[i], read);
    closed.at(i) = is_closed(expr.operands[i]) ? bare.at(i) : "(" + bare.at(i) + ")";
  }
  const Formula own = in(expr.operands.back().type);
  const bool may_wrap = is_integer(expr.type) && largest_of(expr) > highest_of(own.type_);
  const std::string infix = fmt::format("{} {} {}", closed[0], to_string(expr.op), closed[1]);
  switch (expr.op) {
  case Op::multiply:
    if (is_real(own.type_) && !is_summed) {
      return own.rounded_product(bare[0], bare[1]);
    }
    [[fallthrough]];
  case Op::add:
  case Op::subtract:
  case Op::divide:
    return may_wrap ? own.wrapping(expr.op, bare[0], bare[1]) : infix;
  case Op::negate:
    return may_wrap ? own.wrapping(Op::subtract, own.number(0), bare[0]) : "-" + closed[0];
  case Op::less:
  case Op::less_equal:
  case Op::equal:
  case Op::not_equal:
  case Op::logical_and:
  case Op::logical_or:
    // OpenCL's vectors have -1 for true, in lanes as wide as the operands'.
    return is_vector ? fmt::format("-convert_int{}({})", width_, infix) : fmt::format("(int)({})", infix);
  case Op::select:
    return fmt::format(
        "{} ? {} : {}",
        is_vector ? "-" + in(Type::i32).converted(closed[0], size_of(own.type_) == 8 ? Type::i64 : Type::i32)
                  : closed[0],
        closed[1], closed[2]);
  case Op::cast:
    return own.cast(bare[0], expr.type);
  default:
    return own.function(expr.op, bare[0], bare[1]);
  }
}

std::string Formula::identity(tensor::Reduction reduction) const {
  return number(tensor::identity(reduction, type_));
}

std::string Formula::absorb(tensor::Reduction reduction, const std::string& total,
                            const std::string& term) const {
  const Op op = combining_op(reduction);
  if (reduction == tensor::Reduction::none || op == Op::min || op == Op::max) {
    return fmt::format("{} = {};", total,
                       reduction == tensor::Reduction::none ? term : extreme(op, total, term));
  }
  return op == Op::multiply && is_integer(type_) ? fmt::format("{} = {};", total, wrapping(op, total, term))
                                                 : fmt::format("{} {}= {};", total, to_string(op), term);
}

} // namespace ridgeline::codegen::gpu
