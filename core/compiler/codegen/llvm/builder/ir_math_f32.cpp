// The f32 functions. All but the logarithms rest on a polynomial for e^r - 1 or 2^r - 1.
#include "core/compiler/codegen/llvm/builder/ir_math.h"

#include <array>
#include <cmath>
#include <llvm/IR/IntrinsicsX86.h>
#include <numbers>

namespace ridgeline::codegen {
namespace {

class F32Math : RealMath {
public:
  using RealMath::RealMath;

  Value exp(Value x) {
    x = at_most(at_least(x, -104), 89);
    if (is_avx512()) {
      return exp_by_sixteenths(x);
    }
    const auto [rounded, rest] = reduced(x, rounder_);
    return times_two_to(ir_.multiply_add(rest, polynomial(exp_fit, rest), number(1)), rounded);
  }

  // Half of it is computed, since 2^n alone can overflow where the result does not.
  Value expm1(Value x) {
    const auto [rounded, rest] = reduced(at_most(at_least(x, -20), 89), rounder_);
    Value gap =
        ir_.multiply_add(b_.CreateFMul(rest, rest), polynomial(std::span(exp_fit).subspan(1), rest), rest);
    Value scale = two_to(plus(rounded, -1));
    Value result = times(ir_.multiply_add(scale, gap, plus(scale, -0.5)), 2);
    return b_.CreateSelect(is_below(magnitude(x), 0x1p-25), x, result);
  }

  Value sigmoid(Value x) { return b_.CreateFDiv(number(1), plus(exp(b_.CreateFNeg(x)), 1)); }

  Value tanh(Value x) {
    Value gap = power_of_two_minus_one(times(size_up_to(x, 10), -2 * std::numbers::log2e));
    return with_sign(b_.CreateFDiv(gap, plus(gap, 2)), x);
  }

  Value erf(Value x) {
    Value size = size_up_to(x, erf_reach);
    return with_sign(power_of_two_minus_one(b_.CreateFMul(size, polynomial(erf_fit, size))), x);
  }

  // max(x, 0) - |x| * erfc(|x| / sqrt(2)) / 2, which does not cancel for a negative x.
  Value gelu(Value x) {
    Value size = size_up_to(x, gelu_reach);
    Value exponent = ir_.multiply_add(size, shallow_polynomial(gelu_fit, size), number(-1));
    Value rounded = plus(exponent, rounder_);
    Value rest = b_.CreateFSub(exponent, plus(rounded, -rounder_));
    Value tail = ir_.multiply_add(rest, shallow_polynomial(power_fit, rest), number(1));
    Value weight =
        b_.CreateSelect(is_below(size, gelu_reach), b_.CreateFMul(size, two_to(rounded)), number(0));
    return ir_.multiply_add(b_.CreateFNeg(weight), tail, at_least(x, 0));
  }

  Value log(Value x) {
    return is_avx512() ? log_of(parts_avx512(x)) : with_log_limits(x, log_of(parts_of(x)));
  }

  // The second term makes up for what the sum has rounded away.
  Value log1p(Value x) {
    Value sum = plus(x, 1);
    Value lost = b_.CreateFDiv(b_.CreateFSub(x, plus(sum, -1)), sum);
    return with_sign(b_.CreateFAdd(log(sum), b_.CreateSelect(b_.CreateFCmpORD(lost, lost), lost, number(0))),
                     x);
  }

private:
  // (e^r - 1) / r, for |r| <= ln(2) / 2.
  static constexpr std::array exp_fit{1.0,          0.49999994,    0.166665211,
                                      0.0416682586, 0.00836866908, 0.00138213555};
  // The same, for |r| <= ln(2) / 32.
  static constexpr std::array sixteenth_fit{1.0, 0.500016212, 0.166670099};
  // (2^r - 1) / r, for |r| <= 1/2.
  static constexpr std::array power_fit{0.693147182,  0.240226492,   0.0555036739,
                                        0.0096183056, 0.00133874523, 0.000153846515};
  // log2(erfc(a)) / a, up to where erf rounds to 1.
  static constexpr double erf_reach = 4;
  static constexpr std::array erf_fit{-1.62790704,     -0.918444693,   -0.148321569,   0.0278522093,
                                      -0.000265111332, -0.00182816689, 0.000557353604, -5.97538019e-05};
  // log2(erfc(a / sqrt(2))) / a.
  static constexpr double gelu_reach = 6;
  static constexpr std::array gelu_fit{-1.15110517,     -0.459208518,    -0.0524952449,  0.00706211198,
                                       -0.000135956841, -0.000186579069, 3.94605304e-05, -2.84175303e-06};
  // (log(1 + f) - f) / f², for 1 + f between sqrt(1/2) and sqrt(2).
  static constexpr std::array log_fit{-0.499999881, 0.333333254,  -0.250016093, 0.200020134,  -0.166084304,
                                      0.141805962,  -0.132475004, 0.129147291,  -0.0762317032};
  // So few bits that a product with any exponent is exact.
  static constexpr double ln2_high = 0x1.62e4p-1;
  static constexpr double ln2_low = std::numbers::ln2 - ln2_high;

  // x = n log(2) + rest, where `rounded` is n + `rounder`.
  struct Reduced {
    Value rounded;
    Value rest;
  };
  Reduced reduced(Value x, double rounder) {
    Value rounded = ir_.multiply_add(x, number(std::numbers::log2e), number(rounder));
    Value n = plus(rounded, -rounder);
    return {rounded, ir_.multiply_add(n, number(-ln2_low), ir_.multiply_add(n, number(-ln2_high), x))};
  }

  // One register holds 2^(j/16) for every j, which leaves a rest so small that a cubic will do.
  Value exp_by_sixteenths(Value x) {
    std::array<float, 16> powers{};
    for (std::size_t j = 0; j < powers.size(); ++j) {
      powers.at(j) = static_cast<float>(std::exp2(static_cast<double>(j) / 16));
    }
    const auto [rounded, rest] = reduced(x, rounder_ / 16);
    Value power =
        b_.CreateIntrinsic(llvm::Intrinsic::x86_avx512_permvar_sf_512, llvm::ArrayRef<llvm::Type*>(),
                           {llvm::ConstantDataVector::get(b_.getContext(), powers), bits(rounded)});
    Value scaled = b_.CreateFMul(power, rest);
    Value mantissa = ir_.multiply_add(scaled, polynomial(sixteenth_fit, rest), power);
    return scale_avx512(mantissa, plus(rounded, -rounder_ / 16));
  }

  // Of an x that is positive and finite.
  Parts parts_of(Value x) {
    Value is_tiny = is_below(x, std::numeric_limits<float>::min());
    Value normal = b_.CreateSelect(is_tiny, times(x, 0x1p23), x);
    Value exponent =
        b_.CreateAShr(b_.CreateSub(bits(normal), bits(number(1 / std::numbers::sqrt2))), fraction_bits_);
    Value f = plus(from_bits(b_.CreateSub(bits(normal), b_.CreateShl(exponent, fraction_bits_))), -1);
    Value whole = b_.CreateSIToFP(exponent, reals_);
    return {b_.CreateSelect(is_tiny, plus(whole, -23), whole), f};
  }

  Value log_of(Parts parts) {
    const auto [whole, f] = parts;
    Value small = ir_.multiply_add(b_.CreateFMul(f, f), polynomial(log_fit, f), times(whole, ln2_low));
    return ir_.multiply_add(whole, number(ln2_high), b_.CreateFAdd(small, f));
  }

  // 2^y - 1, for |y| under 126. It stays accurate as y nears zero.
  Value power_of_two_minus_one(Value y) {
    Value rounded = plus(y, rounder_);
    Value rest = b_.CreateFSub(y, plus(rounded, -rounder_));
    Value scale = two_to(rounded);
    Value scaled = b_.CreateFMul(rest, scale);
    return ir_.multiply_add(scaled, polynomial(power_fit, rest), plus(scale, -1));
  }
};

} // namespace

Value f32_function(Ir& ir, tensor::Op op, Value x) {
  return apply_member(F32Math(ir, x), op, x);
}

} // namespace ridgeline::codegen
