// Between the narrow types and those of the arithmetic. With or without F16C, it rounds to the nearest, ties
// to even. The 16-bit types keep subnormals, infinities and NaNs, and the 8-bit ones saturate.
#include "core/compiler/codegen/llvm/builder/ir_impl.h"

#include <cmath>

namespace ridgeline::codegen {
namespace {

constexpr std::uint32_t infinity_bits = 0x7f800000;
// What the biases of the two exponents differ by, in the place of an f32's exponent.
constexpr std::uint32_t rebias = 112U << 23;

struct Converter {
  Converter(Ir::Impl& s, Value vector)
      : b(s.builder), words(vector->getType()->getWithNewType(b.getInt32Ty())),
        shorts(words->getWithNewType(b.getInt16Ty())), floats(words->getWithNewType(b.getFloatTy())),
        halves(words->getWithNewType(b.getHalfTy())) {}

  [[nodiscard]] Value word(std::uint32_t bits) const { return llvm::ConstantInt::get(words, bits); }
  [[nodiscard]] Value number(double value) const { return llvm::ConstantFP::get(floats, value); }

  // Drops the low `count` bits.
  [[nodiscard]] Value round_off(Value bits, unsigned count) const {
    Value is_odd = b.CreateAnd(b.CreateLShr(bits, count), 1);
    return b.CreateLShr(b.CreateAdd(b.CreateAdd(bits, word((1U << (count - 1)) - 1)), is_odd), count);
  }

  [[nodiscard]] Value from_bf16(Value stored) const {
    return b.CreateBitCast(b.CreateShl(b.CreateZExt(stored, words), 16), floats);
  }

  [[nodiscard]] Value to_bf16(Value value) const {
    Value rounded = round_off(b.CreateBitCast(value, words), 16);
    return b.CreateTrunc(b.CreateSelect(b.CreateFCmpUNO(value, value), word(0x7fc0), rounded), shorts);
  }

  [[nodiscard]] Value from_f16(Value stored) const {
    Value bits = b.CreateZExt(stored, words);
    Value size = b.CreateAnd(bits, 0x7fff);
    Value moved = b.CreateShl(size, 13);
    Value subnormal = b.CreateBitCast(b.CreateFMul(b.CreateSIToFP(size, floats), number(0x1p-24)), words);
    Value result =
        b.CreateSelect(b.CreateICmpSLT(size, word(0x400)), subnormal, b.CreateAdd(moved, word(rebias)));
    result = b.CreateSelect(b.CreateICmpSLT(size, word(0x7c00)), result, b.CreateOr(moved, infinity_bits));
    return b.CreateBitCast(b.CreateOr(result, b.CreateShl(b.CreateAnd(bits, 0x8000), 16)), floats);
  }

  [[nodiscard]] Value to_f16(Value value) const {
    Value bits = b.CreateBitCast(value, words);
    Value size = b.CreateAnd(bits, 0x7fffffff);
    // A sum with a half is rounded to a multiple of 2^-24, the step between subnormals.
    Value sum = b.CreateBitCast(b.CreateFAdd(b.CreateBitCast(size, floats), number(0.5)), words);
    Value result = b.CreateSelect(b.CreateICmpSLT(size, word(113U << 23)), b.CreateAnd(sum, 0x7ff),
                                  round_off(b.CreateSub(size, word(rebias)), 13));
    Value too_large = b.CreateSelect(b.CreateICmpSGT(size, word(infinity_bits)), word(0x7e00), word(0x7c00));
    result = b.CreateSelect(b.CreateICmpSLT(size, word(143U << 23)), result, too_large);
    return b.CreateTrunc(b.CreateOr(result, b.CreateAnd(b.CreateLShr(bits, 16), 0x8000)), shorts);
  }

  // In this order, a NaN becomes `low`.
  [[nodiscard]] Value clamped(Value value, double low, double high) const {
    Value bottom = llvm::ConstantFP::get(value->getType(), low);
    Value top = llvm::ConstantFP::get(value->getType(), high);
    value = b.CreateSelect(b.CreateFCmpOGT(value, bottom), value, bottom);
    return b.CreateSelect(b.CreateFCmpOLT(value, top), value, top);
  }

  // The low bits of the sum hold the nearest whole number.
  [[nodiscard]] Value to_level(Value value, Type type) const {
    value = clamped(value, static_cast<double>(lowest_of(type)), static_cast<double>(highest_of(type)));
    return b.CreateBitCast(b.CreateFAdd(value, number(0x1.8p23)), words);
  }

  // LLVM's own saturating conversion takes a vector apart.
  [[nodiscard]] Value truncated(Value value, llvm::Type* to) const {
    const unsigned bits = to->getScalarSizeInBits();
    const double end = std::ldexp(1, static_cast<int>(bits) - 1);
    const double last =
        type_of(value) == Type::f64 ? std::nextafter(end, 0) : std::nextafter(static_cast<float>(end), 0.0F);
    Value whole = b.CreateFPToSI(clamped(value, -end, last), to);
    whole = b.CreateSelect(b.CreateFCmpOGE(value, llvm::ConstantFP::get(value->getType(), end)),
                           llvm::ConstantInt::get(to, llvm::APInt::getSignedMaxValue(bits)), whole);
    return b.CreateSelect(b.CreateFCmpUNO(value, value), llvm::Constant::getNullValue(to), whole);
  }

  llvm::IRBuilder<>& b;
  llvm::Type* words;
  llvm::Type* shorts;
  llvm::Type* floats;
  llvm::Type* halves;
};

} // namespace

Value from_stored(Ir::Impl& s, Type type, Value vector) {
  const Converter c(s, vector);
  switch (type) {
  case Type::bf16:
    return c.from_bf16(vector);
  case Type::f16:
    return s.has_f16c ? c.b.CreateFPExt(c.b.CreateBitCast(vector, c.halves), c.floats) : c.from_f16(vector);
  case Type::boolean:
    return c.b.CreateZExt(c.b.CreateIsNotNull(vector), c.words);
  default:
    return is_real(type)
               ? vector
               : c.b.CreateIntCast(vector, c.words->getWithNewType(s.element(arithmetic_type(type))),
                                   is_signed(type));
  }
}

Value to_stored(Ir::Impl& s, Type type, Value vector) {
  const Converter c(s, vector);
  llvm::Type* stored = c.words->getWithNewType(s.element(type));
  switch (type) {
  case Type::bf16:
    return c.to_bf16(vector);
  case Type::f16:
    return s.has_f16c ? c.b.CreateBitCast(c.b.CreateFPTrunc(vector, c.halves), c.shorts) : c.to_f16(vector);
  default:
    return is_real(type) ? c.b.CreateFPCast(vector, stored)
                         : c.b.CreateTrunc(is_whole(vector) ? vector : c.to_level(vector, type), stored);
  }
}

Value Ir::cast(Value vector, Type type) {
  const Converter c(*impl_, vector);
  llvm::Type* wide = c.words->getWithNewType(impl_->element(arithmetic_type(type)));
  if (is_whole(vector)) {
    vector = is_real(type) ? c.b.CreateSIToFP(vector, wide) : c.b.CreateIntCast(vector, wide, true);
  } else {
    vector = is_real(type) ? c.b.CreateFPCast(vector, wide) : c.truncated(vector, wide);
  }
  return from_stored(*impl_, type, to_stored(*impl_, type, vector));
}

} // namespace ridgeline::codegen
