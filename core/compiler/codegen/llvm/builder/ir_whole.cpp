// Ir's arithmetic on whole numbers, and on the words that dot-product instructions take. Without those
// instructions, a dot product of bytes gives the same bits, and one of bf16s differs only in its roundings.
#include "core/compiler/codegen/llvm/builder/ir_impl.h"

#include <llvm/IR/IntrinsicsAArch64.h>
#include <llvm/IR/IntrinsicsX86.h>

#include <array>
#include <bit>

namespace ridgeline::codegen {
namespace {

using tensor::Op;
namespace intrinsic = llvm::Intrinsic;

// For vectors of 4, 8 and 16 words.
using Widths = std::array<intrinsic::ID, 3>;
constexpr Widths byte_dots{intrinsic::x86_avx512_vpdpbusd_128, intrinsic::x86_avx512_vpdpbusd_256,
                           intrinsic::x86_avx512_vpdpbusd_512};
constexpr Widths bf16_dots{intrinsic::x86_avx512bf16_dpbf16ps_128, intrinsic::x86_avx512bf16_dpbf16ps_256,
                           intrinsic::x86_avx512bf16_dpbf16ps_512};
constexpr Widths pair_dots{intrinsic::x86_ssse3_pmadd_ub_sw_128, intrinsic::x86_avx2_pmadd_ub_sw,
                           intrinsic::x86_avx512_pmaddubs_w_512};
constexpr Widths short_dots{intrinsic::x86_sse2_pmadd_wd, intrinsic::x86_avx2_pmadd_wd,
                            intrinsic::x86_avx512_pmaddw_d_512};

constexpr std::uint32_t high_half = 0xffff0000;

// LLVM's releases differ in the types that these take, but not in the bits.
Value call(Ir::Impl& s, const Widths& widths, Values arguments, unsigned words) {
  const intrinsic::ID id = widths.at(std::countr_zero(words) - 2);
  llvm::FunctionType* type = intrinsic::getType(s.context, id);
  for (unsigned i = 0; i < arguments.size(); ++i) {
    arguments[i] = s.builder.CreateBitCast(arguments[i], type->getParamType(i));
  }
  return s.builder.CreateCall(s.module.getOrInsertFunction(intrinsic::getName(id), type), arguments);
}

// Whether the code may use that extension, which it then needs. AVX-512 with AMX includes the others.
bool takes_extension(Ir::Impl& s, const char* suffix) {
  const bool is_offered = std::ranges::count(s.extensions, s.base_isa + suffix) > 0 ||
                          (s.base_isa == "avx512" && std::ranges::count(s.extensions, "avx512_amx") > 0);
  if (s.isa.ends_with("_amx")) {
    return s.base_isa == "avx512";
  }
  s.isa = is_offered ? s.base_isa + suffix : s.isa;
  return is_offered;
}

// Unsigned bytes by signed ones, as everywhere.
Value neon_dot_bytes(Ir::Impl& s, Value a, Value b, Value addend) {
  llvm::IRBuilder<>& builder = s.builder;
  llvm::Type* words = addend->getType();
  const auto split = [&](Value vector, unsigned bits) {
    return builder.CreateBitCast(
        vector, llvm::FixedVectorType::get(builder.getIntNTy(bits), lane_count(addend) * 32 / bits));
  };
  const auto dot = [&](intrinsic::ID id, Value sum, Value left) -> Value {
    Value bytes = split(left, 8);
    return builder.CreateIntrinsic(id, {words, bytes->getType()}, {sum, bytes, split(b, 8)});
  };
  if (takes_extension(s, "_i8mm")) {
    return dot(intrinsic::aarch64_neon_usdot, addend, a);
  }
  if (takes_extension(s, "_dot")) {
    // SDOT wants both signed: Σab = Σ(a - 128)b - Σ(-128)b. The rows of a tile share the last sum.
    Value signs = llvm::ConstantInt::get(words, 0x80808080);
    Value excess = dot(intrinsic::aarch64_neon_sdot, llvm::Constant::getNullValue(words), signs);
    Value shifted = builder.CreateXor(a, signs);
    return builder.CreateSub(dot(intrinsic::aarch64_neon_sdot, addend, shifted), excess);
  }
  // Each product fits in 16 bits.
  a = split(a, 16);
  b = split(b, 16);
  Value low = builder.CreateAnd(a, 0xff);
  Value even = builder.CreateMul(low, builder.CreateAShr(builder.CreateShl(b, 8), 8));
  Value high = builder.CreateLShr(a, 8);
  Value odd = builder.CreateMul(high, builder.CreateAShr(b, 8));
  for (Value products : {even, odd}) {
    addend = builder.CreateAdd(addend, builder.CreateIntrinsic(intrinsic::aarch64_neon_saddlp,
                                                               {words, products->getType()}, {products}));
  }
  return addend;
}

// Squares and multiplies, with no branch. For a constant exponent LLVM drops the steps that do nothing.
Value whole_power(llvm::IRBuilder<>& builder, Value base, Value exponent) {
  llvm::Type* type = base->getType();
  Value one = llvm::ConstantInt::get(type, 1);
  Value zero = llvm::Constant::getNullValue(type);
  Value result = one;
  Value square = base;
  for (unsigned bit = 0; bit + 1 < type->getScalarSizeInBits(); ++bit) {
    Value is_set = builder.CreateIsNotNull(builder.CreateAnd(exponent, std::uint64_t{1} << bit));
    result = builder.CreateSelect(is_set, builder.CreateMul(result, square), result);
    square = builder.CreateMul(square, square);
  }
  // Only 1 and -1 have a whole inverse.
  Value size = builder.CreateBinaryIntrinsic(intrinsic::abs, base, builder.getFalse());
  Value inverse = builder.CreateSelect(builder.CreateICmpEQ(size, one), result, zero);
  return builder.CreateSelect(builder.CreateICmpSLT(exponent, zero), inverse, result);
}

} // namespace

Value Ir::dot_add(Op op, Value a, Value b, Value addend) {
  Impl& s = *impl_;
  llvm::IRBuilder<>& builder = s.builder;
  const unsigned words = lane_count(a);
  if (op == Op::dot_shorts) {
    return builder.CreateAdd(addend, call(s, short_dots, {a, b}, words));
  }
  if (op == Op::dot_bytes && s.base_isa == "neon") {
    return neon_dot_bytes(s, a, b, addend);
  }
  if (takes_extension(s, op == Op::dot_bytes ? "_vnni" : "_bf16")) {
    return call(s, op == Op::dot_bytes ? byte_dots : bf16_dots, {addend, a, b}, words);
  }
  if (op == Op::dot_bf16) {
    const auto low = [&](Value word) {
      return builder.CreateBitCast(builder.CreateShl(word, 16), addend->getType());
    };
    const auto high = [&](Value word) {
      return builder.CreateBitCast(builder.CreateAnd(word, high_half), addend->getType());
    };
    Value half = multiply_add(low(a), low(b), addend);
    return multiply_add(high(a), high(b), half);
  }
  // Even and odd bytes are widened apart, since the instruction that multiplies bytes saturates.
  llvm::Type* shorts = llvm::FixedVectorType::get(builder.getInt16Ty(), 2 * words);
  a = builder.CreateBitCast(a, shorts);
  b = builder.CreateBitCast(b, shorts);
  Value even = call(s, short_dots,
                    {builder.CreateAnd(a, 0xff), builder.CreateAShr(builder.CreateShl(b, 8), 8)}, words);
  Value odd = call(s, short_dots, {builder.CreateLShr(a, 8), builder.CreateAShr(b, 8)}, words);
  return builder.CreateAdd(addend, builder.CreateAdd(even, odd));
}

// Without VNNI, pairs of products are summed in 16 bits, where sixteen of them cannot overflow.
Value add_nibble_dots(Ir& ir, Value a, Value b, Value partial) {
  Ir::Impl& s = ir.impl();
  if (!s.base_isa.starts_with("avx") || takes_extension(s, "_vnni")) {
    return ir.dot_add(Op::dot_bytes, a, b, partial);
  }
  Value pairs = call(s, pair_dots, {a, b}, lane_count(a));
  return s.builder.CreateAdd(s.builder.CreateBitCast(partial, pairs->getType()), pairs);
}

Value apply_whole(Ir& ir, Op op, Value a, Value b) {
  llvm::IRBuilder<>& builder = ir.impl().builder;
  if (op == Op::join_bf16) {
    llvm::Type* words = a->getType()->getWithNewType(builder.getInt32Ty());
    Value low = builder.CreateLShr(builder.CreateBitCast(a, words), 16);
    return builder.CreateOr(low, builder.CreateBitCast(b, words));
  }
  if (!is_whole(a)) {
    return nullptr;
  }
  switch (op) {
  case Op::add:
    return builder.CreateAdd(a, b);
  case Op::subtract:
    return builder.CreateSub(a, b);
  case Op::multiply:
    return builder.CreateMul(a, b);
  case Op::pow:
    return whole_power(builder, a, b);
  case Op::min:
    return builder.CreateBinaryIntrinsic(intrinsic::smin, a, b);
  case Op::max:
    return builder.CreateBinaryIntrinsic(intrinsic::smax, a, b);
  case Op::negate:
    return builder.CreateNeg(a);
  case Op::abs:
    return builder.CreateBinaryIntrinsic(intrinsic::abs, a, builder.getFalse());
  case Op::relu:
    return builder.CreateBinaryIntrinsic(intrinsic::smax, a, llvm::Constant::getNullValue(a->getType()));
  case Op::shift_right:
    return builder.CreateAShr(a, builder.CreateAnd(b, a->getType()->getScalarSizeInBits() - 1));
  case Op::f16_from_bytes: {
    Value bits = ir.apply(Op::join_bytes, a, b);
    return from_stored(ir.impl(), Type::f16,
                       builder.CreateTrunc(bits, bits->getType()->getWithNewType(builder.getInt16Ty())));
  }
  case Op::f32_from_bits:
    return builder.CreateBitCast(a, a->getType()->getWithNewType(builder.getFloatTy()));
  case Op::total_of_dots:
    return builder.CreateAdd(
        a->getType() == b->getType()
            ? a
            : call(ir.impl(), short_dots, {a, llvm::ConstantInt::get(a->getType(), 1)}, lane_count(b)),
        b);
  case Op::bit_and:
  case Op::logical_and:
    return builder.CreateAnd(a, b);
  case Op::logical_or:
    return builder.CreateOr(a, b);
  case Op::join_bytes: {
    Value low = builder.CreateAnd(a, 0xff);
    return builder.CreateOr(low, builder.CreateShl(b, 8));
  }
  default:
    return nullptr;
  }
}

} // namespace ridgeline::codegen
