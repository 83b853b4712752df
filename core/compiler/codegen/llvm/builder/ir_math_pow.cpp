// pow(x, y) = e^(y * log|x|), with C's special cases. The exponential multiplies the logarithm's error by up
// to 745, so the logarithm has more bits than the result: f64 for an f32, and a pair of f64s for an f64.
#include "core/compiler/codegen/llvm/builder/ir_math_f64.h"

#include <array>

namespace ridgeline::codegen {
namespace {

// (2 atanh(s) - 2s - 2s³/3) / s⁵, as a polynomial in s², for |s| <= 3 - 2 sqrt(2).
constexpr std::array atanh_tail_fit{0.4000000000000238,  0.285714285700502,   0.22222222527612326,
                                    0.18181783766942258, 0.15386782389067485, 0.1325628252217302,
                                    0.13200928214682742};
constexpr double two_thirds_high = 0x1.5555555555555p-1;
constexpr double two_thirds_low = 0x1.5555555555555p-55;

class PairMath : F64Math {
public:
  using F64Math::F64Math;

  // For an x that is not negative.
  Value pow(Value x, Value y) {
    const Pair logarithm = log_pair(x);
    const Pair power = product(y, with_log_limits(x, logarithm.high));
    Value low = ir_.multiply_add(y, logarithm.low, power.low);
    // Elsewhere the result is 0, an infinity or a NaN, and `low` may be anything.
    return exp(power.high, b_.CreateSelect(is_below(magnitude(power.high), 1000), low, number(0)));
  }

private:
  struct Pair {
    Value high;
    Value low; // What rounding has left out of it.
  };

  // `a` must be zero, or no smaller than `b`.
  Pair sum(Value a, Value b) {
    Value high = b_.CreateFAdd(a, b);
    return {high, b_.CreateFAdd(b_.CreateFSub(a, high), b)};
  }

  Pair product(Value a, Value b) {
    Value high = b_.CreateFMul(a, b);
    Value low = b_.CreateFNeg(high);
    if (ir_.impl().base_isa != "sse2") {
      return {high, b_.CreateIntrinsic(llvm::Intrinsic::fma, {reals_}, {a, b, low})};
    }
    // Dekker's product: halves of 26 bits multiply exactly.
    const auto halves = [&](Value x) {
      Value upper = from_bits(b_.CreateAnd(bits(x), ~std::uint64_t{0} << 27));
      return std::array{upper, b_.CreateFSub(x, upper)};
    };
    const std::array of_b = halves(b);
    for (Value left : halves(a)) {
      for (Value right : of_b) {
        low = ir_.multiply_add(left, right, low);
      }
    }
    return {high, low};
  }

  // n log(2) + 2s + 2s³/3 + …, where s = f / (2 + f). The first three terms are pairs.
  Pair log_pair(Value x) {
    const auto [exponent, f] = parts_of(x);
    Value inverse = b_.CreateFDiv(number(1), plus(f, 2));
    Value s = b_.CreateFMul(f, inverse);
    Value twice = times(s, 2);
    const Pair s_f = product(s, f);
    Value s_low =
        b_.CreateFMul(b_.CreateFSub(b_.CreateFSub(b_.CreateFSub(f, twice), s_f.high), s_f.low), inverse);

    const Pair square = product(s, s);
    const Pair cube = product(square.high, s);
    const Pair third = product(cube.high, number(two_thirds_high));
    Value tail =
        ir_.multiply_add(square.high, polynomial(atanh_tail_fit, square.high), number(two_thirds_low));
    Value low =
        ir_.multiply_add(ir_.multiply_add(square.low, s, cube.low), number(two_thirds_high), third.low);
    // The derivative of 2 atanh(s) is 2 / (1 - s²).
    low = ir_.multiply_add(s_low, polynomial(std::array{2.0, 2.0, 2.0}, square.high), low);
    low = ir_.multiply_add(exponent, number(ln2_low), low);

    const Pair first = sum(times(exponent, ln2_high), twice);
    const Pair second = sum(first.high, third.high);
    low = b_.CreateFAdd(low, b_.CreateFAdd(first.low, second.low));
    return sum(second.high, ir_.multiply_add(cube.high, tail, low));
  }
};

class PowMath : RealMath {
public:
  using RealMath::RealMath;

  Value pow(Value x, Value y) {
    Value size = magnitude(x);
    Value result = unsigned_pow(size, y);
    Value is_one = is_equal(size, 1);
    result = b_.CreateSelect(b_.CreateOr(is_one, is_equal(y, 0)), number(1), result);

    Value is_whole_power = has_no_fraction(y);
    Value is_odd = b_.CreateAnd(is_whole_power, b_.CreateNot(has_no_fraction(times(y, 0.5))));
    result = b_.CreateSelect(is_odd, with_sign(result, x), result);
    Value is_negative = is_below(x, 0);
    Value has_no_root = b_.CreateAnd(is_negative, is_below(size, infinity));
    return b_.CreateSelect(b_.CreateAnd(has_no_root, b_.CreateNot(is_whole_power)),
                           llvm::ConstantFP::getNaN(reals_), result);
  }

private:
  Value unsigned_pow(Value x, Value y) {
    if (type_of(x) == Type::f64) {
      return PairMath(ir_, x).pow(x, y);
    }
    Value wide = ir_.cast(x, Type::f64);
    F64Math math(ir_, wide);
    Value logarithm = math.log(wide);
    return ir_.cast(math.exp(b_.CreateFMul(logarithm, ir_.cast(y, Type::f64))), Type::f32);
  }

  // True for an infinity, and false for a NaN. SSE2 has no instruction that rounds.
  Value has_no_fraction(Value y) {
    const double first_whole = rounder_ / 1.5;
    Value size = size_up_to(y, first_whole);
    return b_.CreateFCmpOEQ(plus(plus(size, first_whole), -first_whole), size);
  }
};

} // namespace

Value real_pow(Ir& ir, Value x, Value y) {
  return PowMath(ir, x).pow(x, y);
}

} // namespace ridgeline::codegen
