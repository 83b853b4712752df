// The transcendental functions. In f32 all but pow are vector code, and all of those but the logarithms, sin
// and cos rest on one polynomial for 2^r - 1. The rest call libm. docs/types.md gives the errors.
//
// Coefficients run from the lowest power up. Each list is a minimax fit, weighted by its effect on the final
// result, in which the higher coefficients were fitted again after each lower one was rounded to f32.
#include "core/compiler/codegen/llvm/builder/ir_impl.h"

#include <array>
#include <limits>
#include <numbers>
#include <span>

namespace ridgeline::codegen {
namespace {

using tensor::Op;

// (2^r - 1) / r, for |r| <= 1/2.
constexpr std::array power_fit{0.693147182,  0.240226492,   0.0555036739,
                               0.0096183056, 0.00133874523, 0.000153846515};
// log2(erfc(a)) / a, up to where erf rounds to 1.
constexpr double erf_reach = 4;
constexpr std::array erf_fit{-1.62790704,     -0.918444693,   -0.148321569,   0.0278522093,
                             -0.000265111332, -0.00182816689, 0.000557353604, -5.97538019e-05};
// log2(erfc(a / sqrt(2))) / a.
constexpr double gelu_reach = 6;
constexpr std::array gelu_fit{-1.15110517,     -0.459208518,    -0.0524952449,  0.00706211198,
                              -0.000135956841, -0.000186579069, 3.94605304e-05, -2.84175303e-06};
// (log(1 + f) - f) / f², for 1 + f between sqrt(1/2) and sqrt(2).
constexpr std::array log_fit{-0.499999881, 0.333333254,  -0.250016093, 0.200020134,  -0.166084304,
                             0.141805962,  -0.132475004, 0.129147291,  -0.0762317032};

// (sin(r) - r) / r³, as a polynomial in r², for |r| <= π/2.
constexpr std::array sin_fit{-0.166666597, 0.00833306834, -0.000198096648, 2.6057769e-06};
// They add up to π. All but the last have 11 bits, so that a product with the half-turns in an angle up to
// sin_reach is exact, even with no FMA.
constexpr std::array pi_parts{0x1.92p+1, 0x1.fb4p-11, 0x1.444p-23, 0x1.68c234p-38};
constexpr double sin_reach = 8192;

// So few bits that a product with any exponent is exact, even with no FMA.
constexpr double ln2_high = 0x1.62e4p-1;
constexpr double ln2_low = std::numbers::ln2 - ln2_high;
// Adding it rounds to a whole number, which the low bits of the sum then hold.
constexpr double rounder = 0x1.8p23;
constexpr unsigned fraction_bits = 23;
constexpr std::uint32_t one_bits = 0x3f800000;
constexpr double infinity = std::numeric_limits<double>::infinity();

// Calls libm for each lane, through one function for each name and width. `suffix` ends that function's name.
Value call_libm(Ir& ir, const std::string& name, const Values& vectors, const char* suffix = "") {
  Ir::Impl& s = ir.impl();
  llvm::Type* type = vectors.front()->getType();
  llvm::Type* element = type->getScalarType();
  const std::string scalar_name = name + (element->isFloatTy() ? "f" : "");
  const std::string helper_name = scalar_name + ".x" + std::to_string(lane_count(vectors.front())) + suffix;
  llvm::Function* helper = s.module.getFunction(helper_name);
  if (helper == nullptr) {
    const llvm::IRBuilderBase::InsertPointGuard back(s.builder);
    helper = s.add_function(helper_name, type, std::vector(vectors.size(), type));
    Values arrays;
    for (llvm::Argument& argument : helper->args()) {
      s.builder.CreateStore(&argument, arrays.emplace_back(s.builder.CreateAlloca(type)));
    }
    const llvm::FunctionCallee scalar = s.module.getOrInsertFunction(
        scalar_name, llvm::FunctionType::get(element, std::vector(vectors.size(), element), false));
    ir.repeat(lane_count(vectors.front()), [&](const Int& lane) {
      const auto at = [&](Value array) { return s.builder.CreateGEP(element, array, s.integer(lane)); };
      Values arguments;
      for (Value array : arrays) {
        arguments.push_back(s.builder.CreateLoad(element, at(array)));
      }
      s.builder.CreateStore(s.builder.CreateCall(scalar, arguments), at(arrays.front()));
    });
    s.builder.CreateRet(s.builder.CreateLoad(type, arrays.front()));
  }
  return s.builder.CreateCall(helper, vectors);
}

class Functions {
public:
  Functions(Ir& ir, Value like)
      : ir_(ir), b_(ir.impl().builder), floats_(like->getType()),
        words_(floats_->getWithNewType(b_.getInt32Ty())) {}

  Value sigmoid(Value x) {
    Value power = ir_.apply(Op::exp, b_.CreateFNeg(x));
    return b_.CreateFDiv(number(1), plus(power, 1));
  }

  Value gelu_by_erf(Value x) {
    // Below this it is zero, for -∞ too.
    Value half = times(ir_.apply(Op::max, x, number(-40)), 0.5);
    return ir_.multiply_add(half, ir_.apply(Op::erf, times(x, 1 / std::numbers::sqrt2)), half);
  }

  // The rest are for f32 only.

  Value exp(Value x) {
    x = at_most(ir_.apply(Op::max, number(-104), x), 89);
    Value rounded = ir_.multiply_add(x, number(std::numbers::log2e), number(rounder));
    Value whole = plus(rounded, -rounder);
    Value rest = ir_.multiply_add(whole, number(-ln2_high), x);
    rest = times(ir_.multiply_add(whole, number(-ln2_low), rest), std::numbers::log2e);
    Value power = ir_.multiply_add(rest, polynomial(power_fit, rest), number(1));
    // Half of the exponent at a time, so that the last product alone overflows or becomes subnormal.
    Value half = b_.CreateShl(b_.CreateLShr(bits(rounded), 1), fraction_bits);
    Value other = b_.CreateSub(b_.CreateShl(bits(rounded), fraction_bits), half);
    return b_.CreateFMul(b_.CreateFMul(power, scale_of(half)), scale_of(other));
  }

  Value expm1(Value x) {
    Value near_zero = power_of_two(times(with_sign(size_up_to(x, 1), x), std::numbers::log2e), -1);
    return b_.CreateSelect(b_.CreateFCmpOLT(ir_.apply(Op::abs, x), number(1)), near_zero, plus(exp(x), -1));
  }

  // The second term makes up for what the sum has rounded away.
  Value log1p(Value x) {
    Value sum = plus(x, 1);
    Value lost = b_.CreateFDiv(b_.CreateFSub(x, plus(sum, -1)), sum);
    return b_.CreateFAdd(log(sum), b_.CreateSelect(b_.CreateFCmpORD(lost, lost), lost, number(0)));
  }

  Value tanh(Value x) {
    Value gap = power_of_two(times(size_up_to(x, 10), -2 * std::numbers::log2e), -1);
    return with_sign(b_.CreateFDiv(gap, plus(gap, 2)), x);
  }

  Value erf(Value x) {
    Value size = size_up_to(x, erf_reach);
    return with_sign(power_of_two(b_.CreateFMul(size, polynomial(erf_fit, size)), -1), x);
  }

  // max(x, 0) - |x| * erfc(|x| / sqrt(2)) / 2, which does not cancel for a negative x.
  Value gelu(Value x) {
    Value size = size_up_to(x, gelu_reach);
    Value tail = power_of_two(ir_.multiply_add(size, polynomial(gelu_fit, size), number(-1)), 0);
    Value weight = b_.CreateSelect(b_.CreateFCmpOLT(size, number(gelu_reach)), size, number(0));
    return ir_.multiply_add(b_.CreateFNeg(weight), tail, ir_.apply(Op::relu, x));
  }

  Value log(Value x) {
    Value is_tiny = b_.CreateFCmpOLT(x, number(std::numeric_limits<float>::min()));
    Value normal = b_.CreateSelect(is_tiny, times(x, 0x1p23), x);
    Value exponent =
        b_.CreateAShr(b_.CreateSub(bits(normal), bits(number(1 / std::numbers::sqrt2))), fraction_bits);
    Value f = plus(
        b_.CreateBitCast(b_.CreateSub(bits(normal), b_.CreateShl(exponent, fraction_bits)), floats_), -1);
    Value whole = b_.CreateSIToFP(exponent, floats_);
    whole = b_.CreateSelect(is_tiny, plus(whole, -23), whole);
    Value small = ir_.multiply_add(b_.CreateFMul(f, f), polynomial(log_fit, f), times(whole, ln2_low));
    Value result = ir_.multiply_add(whole, number(ln2_high), b_.CreateFAdd(small, f));
    result = b_.CreateSelect(b_.CreateFCmpOLT(x, number(infinity)), result, x);
    result = b_.CreateSelect(b_.CreateFCmpOEQ(x, number(0)), number(-infinity), result);
    return b_.CreateSelect(b_.CreateFCmpOLT(x, number(0)), llvm::ConstantFP::getNaN(floats_), result);
  }

  // Takes off whole half-turns, so that the sine of the rest is the result but for its sign.
  Value sin_or_cos(Op op, Value x) {
    const double shift = op == Op::cos ? 0.5 : 0;
    Value size = ir_.apply(Op::abs, x);
    Value rounded = op == Op::cos
                        ? plus(ir_.multiply_add(size, number(std::numbers::inv_pi), number(shift)), rounder)
                        : ir_.multiply_add(size, number(std::numbers::inv_pi), number(rounder));
    Value half_turns = op == Op::cos ? plus(plus(rounded, -rounder), -shift) : plus(rounded, -rounder);
    Value rest = size;
    for (const double part : pi_parts) {
      rest = ir_.multiply_add(half_turns, number(-part), rest);
    }
    Value square = b_.CreateFMul(rest, rest);
    Value sine = ir_.multiply_add(b_.CreateFMul(rest, square), polynomial(sin_fit, square), rest);
    // Rounding must not take it past 1, where sqrt(1 - sin²) would be a NaN.
    sine = at_most(ir_.apply(Op::max, number(-1), sine), 1);
    Value sign = b_.CreateShl(bits(rounded), 31);
    sign = op == Op::cos ? sign : b_.CreateXor(sign, b_.CreateXor(bits(x), bits(size)));
    Value near = b_.CreateBitCast(b_.CreateXor(bits(sine), sign), floats_);

    Value is_far = b_.CreateFCmpOGT(size, number(sin_reach));
    const auto with_far_lanes = [&] {
      Value far = call_libm(ir_, to_string(op), {x}, ".cold");
      // The name tells `explain` that this path is rare, and the attribute tells the register allocator.
      llvm::cast<llvm::CallInst>(far)->addFnAttr(llvm::Attribute::Cold);
      return Values{b_.CreateSelect(is_far, far, near)};
    };
    return ir_.branch(Int(&ir_, b_.CreateOrReduce(is_far)), with_far_lanes, [&] { return Values{near}; })
        .front();
  }

private:
  Value number(double value) { return llvm::ConstantFP::get(floats_, value); }
  Value bits(Value value) { return b_.CreateBitCast(value, words_); }
  Value plus(Value x, double addend) { return b_.CreateFAdd(x, number(addend)); }
  Value times(Value x, double factor) { return b_.CreateFMul(x, number(factor)); }
  // In this order, a NaN passes through.
  Value at_most(Value x, double maximum) { return ir_.apply(Op::min, number(maximum), x); }
  Value size_up_to(Value x, double maximum) { return at_most(ir_.apply(Op::abs, x), maximum); }
  Value with_sign(Value size, Value sign) {
    return b_.CreateBinaryIntrinsic(llvm::Intrinsic::copysign, size, sign);
  }

  Value polynomial(std::span<const double> coefficients, Value x) {
    Value sum = number(coefficients.back());
    for (std::size_t i = coefficients.size() - 1; i-- > 0;) {
      sum = ir_.multiply_add(sum, x, number(coefficients[i]));
    }
    return sum;
  }

  // 2^n, from n in the place of an exponent.
  Value scale_of(Value shifted) {
    return b_.CreateBitCast(b_.CreateAdd(shifted, llvm::ConstantInt::get(words_, one_bits)), floats_);
  }

  // 2^y + addend, for |y| under 126. With an addend of -1 it stays accurate as y nears zero.
  Value power_of_two(Value y, double addend) {
    Value rounded = plus(y, rounder);
    Value rest = b_.CreateFSub(y, plus(rounded, -rounder));
    Value scale = scale_of(b_.CreateShl(bits(rounded), fraction_bits));
    Value scaled = b_.CreateFMul(rest, scale);
    return ir_.multiply_add(scaled, polynomial(power_fit, rest), addend == 0 ? scale : plus(scale, addend));
  }

  Ir& ir_;
  llvm::IRBuilder<>& b_;
  llvm::Type* floats_;
  llvm::Type* words_;
};

} // namespace

Value apply_function(Ir& ir, Op op, Value x, Value y) {
  Functions functions(ir, x);
  const bool is_f32 = type_of(x) == Type::f32;
  if (op == Op::sigmoid || op == Op::gelu) {
    return op == Op::sigmoid ? functions.sigmoid(x) : is_f32 ? functions.gelu(x) : functions.gelu_by_erf(x);
  }
  switch (is_f32 ? op : Op::pow) {
  case Op::exp:
    return functions.exp(x);
  case Op::expm1:
    return functions.expm1(x);
  case Op::log:
    return functions.log(x);
  case Op::log1p:
    return functions.log1p(x);
  case Op::tanh:
    return functions.tanh(x);
  case Op::erf:
    return functions.erf(x);
  case Op::sin:
  case Op::cos:
    return functions.sin_or_cos(op, x);
  default:
    return call_libm(ir, to_string(op), y == nullptr ? Values{x} : Values{x, y});
  }
}

} // namespace ridgeline::codegen
