// What the transcendental functions are written with. All are vector code with no gather and no branch,
// except that sin and cos pass a huge angle to libm. None needs an FMA. docs/types.md gives the errors.
//
// Coefficients run from the lowest power up. Each list is a fit, weighted by its effect on the final result,
// in which the higher coefficients were fitted again after each lower one was rounded to the type.
#pragma once

#include "core/base/error.h"
#include "core/compiler/codegen/llvm/builder/ir_impl.h"

#include <limits>
#include <span>

namespace ridgeline::codegen {

// Arithmetic on vectors of one real type and width.
class RealMath {
public:
  RealMath(Ir& ir, Value like);

protected:
  static constexpr double infinity = std::numeric_limits<double>::infinity();

  Value number(double value) { return llvm::ConstantFP::get(reals_, value); }
  Value bits(Value value) { return b_.CreateBitCast(value, words_); }
  Value from_bits(Value value) { return b_.CreateBitCast(value, reals_); }
  Value plus(Value x, double addend) { return b_.CreateFAdd(x, number(addend)); }
  Value times(Value x, double factor) { return b_.CreateFMul(x, number(factor)); }
  Value magnitude(Value x) { return ir_.apply(tensor::Op::abs, x); }
  // A NaN passes through these three.
  Value at_least(Value x, double minimum) { return ir_.apply(tensor::Op::max, x, number(minimum)); }
  Value at_most(Value x, double maximum) { return ir_.apply(tensor::Op::min, x, number(maximum)); }
  Value size_up_to(Value x, double maximum) { return at_most(magnitude(x), maximum); }
  Value is_below(Value x, double limit) { return b_.CreateFCmpOLT(x, number(limit)); }
  Value is_equal(Value x, double other) { return b_.CreateFCmpOEQ(x, number(other)); }
  Value with_sign(Value size, Value sign);
  Value polynomial(std::span<const double> coefficients, Value x);
  // By Estrin's scheme, which has a far shorter chain of dependent operations, and a larger relative error.
  Value shallow_polynomial(std::span<const double> coefficients, Value x);

  // These take the whole number n that adding `rounder_` has left in the low bits of `rounded`.
  Value two_to(Value rounded);
  // x * 2^n, for an n up to twice the type's range.
  Value times_two_to(Value x, Value rounded);

  // Whether the vectors fill AVX-512's registers. The next two need that.
  [[nodiscard]] bool is_avx512() const;
  // x * 2^floor(exponent).
  Value scale_avx512(Value x, Value exponent);
  // x = 2^exponent * (1 + f), where 1 + f is between sqrt(1/2) and sqrt(2).
  struct Parts {
    Value exponent;
    Value f;
  };
  // For 0 and infinity the exponent is infinite, and for a negative x, f is a NaN. So a logarithm made of
  // these has its limits already.
  Parts parts_avx512(Value x);

  // `finite` is the logarithm of an x that is positive and finite. This adds the other cases.
  Value with_log_limits(Value x, Value finite);

  Ir& ir_;
  llvm::IRBuilder<>& b_;
  llvm::Type* reals_;
  llvm::Type* words_;
  unsigned fraction_bits_;
  double rounder_; // Adding it rounds to a whole number.

private:
  // Calls the f32 or the f64 form of an AVX-512 instruction, with no mask and the current rounding.
  Value unmasked(llvm::Intrinsic::ID for_f32, llvm::Intrinsic::ID for_f64, Values operands);
};

// Calls the member that has the operation's name.
template <typename Math>
Value apply_member(Math math, tensor::Op op, Value x) {
  switch (op) {
  case tensor::Op::exp:
    return math.exp(x);
  case tensor::Op::expm1:
    return math.expm1(x);
  case tensor::Op::log:
    return math.log(x);
  case tensor::Op::log1p:
    return math.log1p(x);
  case tensor::Op::tanh:
    return math.tanh(x);
  case tensor::Op::erf:
    return math.erf(x);
  case tensor::Op::sigmoid:
    return math.sigmoid(x);
  case tensor::Op::gelu:
    return math.gelu(x);
  default:
    throw InternalError(std::string("the CPU has no code for ") + to_string(op));
  }
}

// In the other ir_math_*.cpp. The first two take any of the functions but sin, cos and pow.
[[nodiscard]] Value f32_function(Ir& ir, tensor::Op op, Value x);
[[nodiscard]] Value f64_function(Ir& ir, tensor::Op op, Value x);
[[nodiscard]] Value sin_or_cos(Ir& ir, tensor::Op op, Value x);
[[nodiscard]] Value real_pow(Ir& ir, Value x, Value y);

} // namespace ridgeline::codegen
