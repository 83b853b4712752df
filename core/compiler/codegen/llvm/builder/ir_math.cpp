#include "core/compiler/codegen/llvm/builder/ir_math.h"

#include <cmath>
#include <llvm/IR/IntrinsicsX86.h>
#include <numbers>

namespace ridgeline::codegen {

RealMath::RealMath(Ir& ir, Value like)
    : ir_(ir), b_(ir.impl().builder), reals_(like->getType()),
      words_(reals_->getWithNewType(b_.getIntNTy(reals_->getScalarSizeInBits()))),
      fraction_bits_(type_of(like) == Type::f32 ? 23 : 52),
      rounder_(std::ldexp(1.5, static_cast<int>(fraction_bits_))) {}

Value RealMath::with_sign(Value size, Value sign) {
  return b_.CreateBinaryIntrinsic(llvm::Intrinsic::copysign, size, sign);
}

Value RealMath::polynomial(std::span<const double> coefficients, Value x) {
  const auto horner = [&](std::size_t first, std::size_t stride, Value of) {
    std::size_t i = first + (coefficients.size() - 1 - first) / stride * stride;
    Value sum = number(coefficients[i]);
    while (i > first) {
      sum = ir_.multiply_add(sum, of, number(coefficients[i -= stride]));
    }
    return sum;
  };
  constexpr std::size_t longest_chain = 9;
  if (coefficients.size() <= longest_chain) {
    return horner(0, 1, x);
  }
  // The even and the odd powers make two chains that overlap. The two lowest, which decide the error, follow.
  Value square = b_.CreateFMul(x, x);
  Value odd = horner(3, 2, square);
  Value high = ir_.multiply_add(odd, x, horner(2, 2, square));
  return ir_.multiply_add(ir_.multiply_add(high, x, number(coefficients[1])), x, number(coefficients[0]));
}

Value RealMath::shallow_polynomial(std::span<const double> coefficients, Value x) {
  Values terms;
  for (const double coefficient : coefficients) {
    terms.push_back(number(coefficient));
  }
  for (Value power = x; terms.size() > 1; power = terms.size() > 1 ? b_.CreateFMul(power, power) : power) {
    Values pairs;
    for (std::size_t i = 0; i < terms.size(); i += 2) {
      pairs.push_back(i + 1 < terms.size() ? ir_.multiply_add(terms[i + 1], power, terms[i]) : terms[i]);
    }
    terms = std::move(pairs);
  }
  return terms.front();
}

Value RealMath::two_to(Value rounded) {
  return from_bits(b_.CreateAdd(b_.CreateShl(bits(rounded), fraction_bits_), bits(number(1))));
}

// Half of the exponent at a time, so that the last product alone overflows or becomes subnormal.
Value RealMath::times_two_to(Value x, Value rounded) {
  if (is_avx512()) {
    return scale_avx512(x, plus(rounded, -rounder_));
  }
  Value half = b_.CreateLShr(bits(rounded), 1);
  Value partly = b_.CreateFMul(x, two_to(half));
  return b_.CreateFMul(partly, two_to(b_.CreateSub(bits(rounded), half)));
}

bool RealMath::is_avx512() const {
  return ir_.impl().base_isa == "avx512" && reals_->getPrimitiveSizeInBits() == 512;
}

Value RealMath::unmasked(llvm::Intrinsic::ID for_f32, llvm::Intrinsic::ID for_f64, Values operands) {
  constexpr int current_rounding = 4;
  Value x = operands.front();
  operands.insert(operands.end(), {x, llvm::ConstantInt::getAllOnesValue(b_.getIntNTy(lane_count(x))),
                                   b_.getInt32(current_rounding)});
  return b_.CreateIntrinsic(type_of(x) == Type::f32 ? for_f32 : for_f64, llvm::ArrayRef<llvm::Type*>(),
                            operands);
}

Value RealMath::scale_avx512(Value x, Value exponent) {
  return unmasked(llvm::Intrinsic::x86_avx512_mask_scalef_ps_512,
                  llvm::Intrinsic::x86_avx512_mask_scalef_pd_512, {x, exponent});
}

RealMath::Parts RealMath::parts_avx512(Value x) {
  constexpr int from_one_to_two_or_nan = 0b1100;
  Value mantissa =
      unmasked(llvm::Intrinsic::x86_avx512_mask_getmant_ps_512,
               llvm::Intrinsic::x86_avx512_mask_getmant_pd_512, {x, b_.getInt32(from_one_to_two_or_nan)});
  Value exponent = unmasked(llvm::Intrinsic::x86_avx512_mask_getexp_ps_512,
                            llvm::Intrinsic::x86_avx512_mask_getexp_pd_512, {x});
  Value is_high = b_.CreateFCmpOGT(mantissa, number(std::numbers::sqrt2));
  return {b_.CreateSelect(is_high, plus(exponent, 1), exponent),
          plus(b_.CreateSelect(is_high, times(mantissa, 0.5), mantissa), -1)};
}

Value RealMath::with_log_limits(Value x, Value finite) {
  Value result = b_.CreateSelect(is_below(x, infinity), finite, x);
  result = b_.CreateSelect(is_equal(x, 0), number(-infinity), result);
  return b_.CreateSelect(is_below(x, 0), llvm::ConstantFP::getNaN(reals_), result);
}

Value apply_function(Ir& ir, tensor::Op op, Value x, Value y) {
  using tensor::Op;
  return op == Op::pow                    ? real_pow(ir, x, y)
         : op == Op::sin || op == Op::cos ? sin_or_cos(ir, op, x)
         : type_of(x) == Type::f32        ? f32_function(ir, op, x)
                                          : f64_function(ir, op, x);
}

} // namespace ridgeline::codegen
