// sin and cos take whole half-turns off the angle, so that the sine of the rest is the result but for its
// sign.
#include "core/compiler/codegen/llvm/builder/ir_math.h"

#include <array>
#include <numbers>

namespace ridgeline::codegen {
namespace {

struct SineFit {
  double reach; // libm takes larger angles.
  // They add up to π. All but the last have so few bits that a product with the half-turns in any angle
  // within reach is exact.
  std::array<double, 4> pi_parts;
  // (sin(r) - r) / r³, as a polynomial in r², for |r| <= π/2.
  std::span<const double> coefficients;
};

constexpr std::array f32_sine{-0.166666597, 0.00833306834, -0.000198096648, 2.6057769e-06};
constexpr std::array f64_sine{-0.16666666666666666,   0.008333333333333208,    -0.00019841269841213365,
                              2.7557319211743382e-06, -2.5052106921474298e-08, 1.605894189407033e-10,
                              -7.643043166023409e-13, 2.7216743258720103e-15};
constexpr SineFit f32_sine_fit{0x1p13, {0x1.92p+1, 0x1.fb4p-11, 0x1.444p-23, 0x1.68c234p-38}, f32_sine};
constexpr SineFit f64_sine_fit{
    0x1p23, {0x1.921fb548p+1, -0x1.de973dc8p-30, -0x1.9d9cceb8p-61, -0x1.1fc8f8cbb5bf7p-92}, f64_sine};

// Calls libm for each lane, through one function for each name and width. The function's name tells `explain`
// that this path is rare, and the call's attribute tells the register allocator.
Value call_libm(Ir& ir, const std::string& name, Value vector) {
  Ir::Impl& s = ir.impl();
  llvm::Type* type = vector->getType();
  llvm::Type* element = type->getScalarType();
  const std::string scalar_name = name + (element->isFloatTy() ? "f" : "");
  const std::string helper_name = scalar_name + ".x" + std::to_string(lane_count(vector)) + ".cold";
  llvm::Function* helper = s.module.getFunction(helper_name);
  if (helper == nullptr) {
    const llvm::IRBuilderBase::InsertPointGuard back(s.builder);
    helper = s.add_function(helper_name, type, {type});
    Value array = s.builder.CreateAlloca(type);
    s.builder.CreateStore(helper->getArg(0), array);
    const llvm::FunctionCallee scalar = s.module.getOrInsertFunction(scalar_name, element, element);
    ir.repeat(lane_count(vector), [&](const Int& lane) {
      Value at = s.builder.CreateGEP(element, array, s.integer(lane));
      s.builder.CreateStore(s.builder.CreateCall(scalar, {s.builder.CreateLoad(element, at)}), at);
    });
    s.builder.CreateRet(s.builder.CreateLoad(type, array));
  }
  llvm::CallInst* call = s.builder.CreateCall(helper, {vector});
  call->addFnAttr(llvm::Attribute::Cold);
  return call;
}

class SineMath : RealMath {
public:
  using RealMath::RealMath;

  Value apply(tensor::Op op, Value x) {
    const SineFit& fit = type_of(x) == Type::f32 ? f32_sine_fit : f64_sine_fit;
    Value near = within_reach(op == tensor::Op::cos, x, fit);
    Value is_far = b_.CreateFCmpOGT(magnitude(x), number(fit.reach));
    const auto with_far_lanes = [&] {
      return Values{b_.CreateSelect(is_far, call_libm(ir_, to_string(op), x), near)};
    };
    return ir_.branch(Int(&ir_, b_.CreateOrReduce(is_far)), with_far_lanes, [&] { return Values{near}; })
        .front();
  }

private:
  Value within_reach(bool is_cos, Value x, const SineFit& fit) {
    Value size = magnitude(x);
    Value rounded = is_cos ? plus(ir_.multiply_add(size, number(std::numbers::inv_pi), number(0.5)), rounder_)
                           : ir_.multiply_add(size, number(std::numbers::inv_pi), number(rounder_));
    Value half_turns = is_cos ? plus(plus(rounded, -rounder_), -0.5) : plus(rounded, -rounder_);
    Value rest = size;
    for (const double part : fit.pi_parts) {
      rest = ir_.multiply_add(half_turns, number(-part), rest);
    }
    Value square = b_.CreateFMul(rest, rest);
    Value sine = ir_.multiply_add(b_.CreateFMul(rest, square), polynomial(fit.coefficients, square), rest);
    // Rounding must not take it past 1, where sqrt(1 - sin²) would be a NaN.
    sine = at_most(at_least(sine, -1), 1);
    Value sign = b_.CreateShl(bits(rounded), reals_->getScalarSizeInBits() - 1);
    sign = is_cos ? sign : b_.CreateXor(sign, b_.CreateXor(bits(x), bits(size)));
    return from_bits(b_.CreateXor(bits(sine), sign));
  }
};

} // namespace

Value sin_or_cos(Ir& ir, tensor::Op op, Value x) {
  return SineMath(ir, x).apply(op, x);
}

} // namespace ridgeline::codegen
