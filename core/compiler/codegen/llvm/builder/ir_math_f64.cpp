#include "core/compiler/codegen/llvm/builder/ir_math_f64.h"

#include <array>
#include <numbers>

namespace ridgeline::codegen {
namespace {

// (e^r - 1 - r) / r², for |r| <= log(2) / 2.
constexpr std::array exp_fit{0.5000000000000006,    0.166666666666666,     0.041666666666573884,
                             0.00833333333338349,   0.0013888888932266797, 0.00019841269731653646,
                             2.480150459110127e-05, 2.755739662548985e-06, 2.7626267965548724e-07,
                             2.505712585771943e-08};
// (2 atanh(s) - 2s) / s³, as a polynomial in s², for |s| <= 3 - 2 sqrt(2).
constexpr std::array atanh_fit{0.6666666666666736, 0.39999999999405383, 0.2857142874409988,
                               0.2222219842096405, 0.181835713839169,   0.15313886090294743,
                               0.14797471593402337};
// log(erfc(a)) / a, up to where erf rounds to 1.
constexpr double erfc_reach = 6;
constexpr std::array erfc_fit{
    -1.1283791670955126,    -0.6366197723676082,    -0.10277260330003497,    0.01912844696050169,
    0.0002091952728165196,  -0.001696210884711508,  0.000590148635238613,    -2.596152723326073e-05,
    -6.427437723352023e-05, 2.929495780652717e-05,  -2.7562910139030206e-06, -3.6068887641376365e-06,
    2.4648574466112257e-06, -8.765523243747104e-07, 1.8578505679106494e-07,  -1.3066341721894297e-08,
    -6.313314606034494e-09, 2.7994638190754232e-09, -6.16979986452202e-10,   8.702792718867502e-11,
    -7.956772778877249e-12, 4.331795502605463e-13,  -1.0719891817953972e-14};

// Past these, e^x rounds to zero or overflows.
constexpr double min_exp_argument = -746;
constexpr double max_exp_argument = 710;
constexpr double exponent_bias = 1023;

} // namespace

F64Math::Power F64Math::power_of(Value x, Value low) {
  Value rounded = ir_.multiply_add(x, number(std::numbers::log2e), number(rounder_));
  Value whole = plus(rounded, -rounder_);
  Value rest = ir_.multiply_add(whole, number(-ln2_high), x);
  rest = low == nullptr ? ir_.multiply_add(whole, number(-ln2_low), rest)
                        : b_.CreateFAdd(ir_.multiply_add(whole, number(-ln2_low), low), rest);
  Value square = b_.CreateFMul(rest, rest);
  return {rounded, ir_.multiply_add(square, polynomial(exp_fit, rest), rest)};
}

Value F64Math::exp_plus(Value x, double addend) {
  const auto [rounded, gap] = power_of(x);
  Value scale = two_to(rounded);
  return ir_.multiply_add(scale, gap, addend == 0 ? scale : plus(scale, addend));
}

Value F64Math::exp(Value x, Value low) {
  const auto [rounded, gap] = power_of(at_most(at_least(x, min_exp_argument), max_exp_argument), low);
  return times_two_to(plus(gap, 1), rounded);
}

// Half of it is computed, since 2^n alone can overflow where the result does not.
Value F64Math::expm1(Value x) {
  const auto [rounded, gap] = power_of(at_most(at_least(x, -40), max_exp_argument));
  Value scale = two_to(plus(rounded, -1));
  Value result = times(ir_.multiply_add(scale, gap, plus(scale, -0.5)), 2);
  return b_.CreateSelect(is_below(magnitude(x), 0x1p-54), x, result);
}

Value F64Math::sigmoid(Value x) {
  const auto [rounded, gap] = power_of(b_.CreateFNeg(size_up_to(x, -min_exp_argument)));
  Value power = times_two_to(plus(gap, 1), rounded);
  Value top = b_.CreateSelect(is_below(x, 0), power, number(1));
  return b_.CreateFDiv(top, plus(power, 1));
}

Value F64Math::tanh(Value x) {
  Value gap = exp_plus(times(size_up_to(x, 20), -2), -1);
  return with_sign(b_.CreateFDiv(gap, plus(gap, 2)), x);
}

Value F64Math::log_erfc(Value size) {
  return b_.CreateFMul(size, polynomial(erfc_fit, size));
}

Value F64Math::erf(Value x) {
  return with_sign(exp_plus(log_erfc(size_up_to(x, erfc_reach)), -1), x);
}

// max(x, 0) - |x| * erfc(|x| / sqrt(2)) / 2, which does not cancel for a negative x.
Value F64Math::gelu(Value x) {
  Value size = at_most(times(magnitude(x), 1 / std::numbers::sqrt2), erfc_reach);
  Value tail = exp_plus(log_erfc(size), 0);
  Value half = times(magnitude(x), -0.5);
  Value weight = b_.CreateSelect(is_below(size, erfc_reach), half, number(0));
  return ir_.multiply_add(weight, tail, at_least(x, 0));
}

// AVX2 has neither an arithmetic shift of 64 bits nor a conversion from them.
Value F64Math::biased_exponent(Value x) {
  Value shift = b_.CreateSub(bits(number(1)), bits(number(1 / std::numbers::sqrt2)));
  return b_.CreateLShr(b_.CreateAdd(bits(x), shift), fraction_bits_);
}

Value F64Math::unbiased(Value exponent) {
  return plus(from_bits(b_.CreateOr(exponent, bits(number(rounder_)))), -rounder_ - exponent_bias);
}

F64Math::Parts F64Math::parts_of(Value x) {
  Value is_tiny = is_below(x, std::numeric_limits<double>::min());
  Value normal = b_.CreateSelect(is_tiny, times(x, 0x1p52), x);
  Value exponent = biased_exponent(normal);
  Value raised = b_.CreateAdd(bits(normal), bits(number(1)));
  Value near_one = from_bits(b_.CreateSub(raised, b_.CreateShl(exponent, fraction_bits_)));
  Value whole = unbiased(exponent);
  return {b_.CreateSelect(is_tiny, plus(whole, -52), whole), plus(near_one, -1)};
}

// With s = f / (2 + f), log(1 + f) = 2 atanh(s), and 2s = f - s * f. So the largest term, f, has no error.
Value F64Math::log_of(Parts parts) {
  Value s = b_.CreateFDiv(parts.f, plus(parts.f, 2));
  Value square = b_.CreateFMul(s, s);
  Value minus_f = b_.CreateFNeg(parts.f);
  Value rest = ir_.multiply_add(square, polynomial(atanh_fit, square), minus_f);
  Value small = ir_.multiply_add(s, rest, times(parts.exponent, ln2_low));
  return ir_.multiply_add(parts.exponent, number(ln2_high), b_.CreateFAdd(small, parts.f));
}

Value F64Math::log(Value x) {
  return is_avx512() ? log_of(parts_avx512(x)) : with_log_limits(x, log_of(parts_of(x)));
}

// The rounded sum gives only the exponent n, and f = x / 2^n + (1 / 2^n - 1). The scale is 4 / 2^n, which is
// never subnormal.
Value F64Math::log1p(Value x) {
  Value sum = plus(x, 1);
  Value exponent = biased_exponent(sum);
  Value scale =
      from_bits(b_.CreateShl(b_.CreateSub(llvm::ConstantInt::get(words_, 2048), exponent), fraction_bits_));
  Value scaled = b_.CreateFMul(x, scale);
  Value f = ir_.multiply_add(scaled, number(0.25), ir_.multiply_add(scale, number(0.25), number(-1)));
  return with_sign(with_log_limits(sum, log_of({unbiased(exponent), f})), x);
}

Value f64_function(Ir& ir, tensor::Op op, Value x) {
  return apply_member(F64Math(ir, x), op, x);
}

} // namespace ridgeline::codegen
