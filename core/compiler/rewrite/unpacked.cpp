// Each step sums its activations times its levels, and the scale multiplies that sum.
//
// A level becomes an f32 with no conversion. Its bits are put in the fraction of a power of two so large that
// the lowest of them is worth one level, and that power and the zero point are subtracted, which is exact.
#include "core/compiler/rewrite/low_bit.h"

#include <bit>
#include <cmath>

namespace ridgeline::schedule {
namespace {

// Levels are made this many powers of two smaller, and the product larger again. A step's sum then cannot
// overflow before its scale has been applied.
constexpr int level_shift = 13;

tensor::Expr f32(long double value) {
  return tensor::number(value, Type::f32);
}

tensor::Expr real_level(LowBitProduct& found, std::int64_t term) {
  using tensor::Op;
  // A fraction has room for half a word.
  const std::int64_t bit = LowBitProduct::first_bit(term % found.per_word());
  tensor::Expr word = found.word(term / found.per_word());
  word = bit < 16 ? word : node(Op::shift_right, {word, i32(16)});
  // With ones above the half, a single mask picks both a level and its exponent.
  const tensor::Expr half = node(Op::add, {node(Op::bit_and, {word, i32(0xffff)}), i32(0x7fff0000)});
  const float power = std::ldexp(1.0F, static_cast<int>(23 - level_shift - bit % 16));
  const std::int64_t mask = std::bit_cast<std::int32_t>(power) | ((1 << found.bits) - 1) << bit % 16;
  const tensor::Expr raised = node(Op::f32_from_bits, {node(Op::bit_and, {half, i32(mask)})});
  const tensor::Expr zero = found.zero();
  const double unit = std::ldexp(1.0, -level_shift);
  return node(Op::subtract,
              {raised, zero.op == Op::number ? f32(zero.number * unit + power)
                                             : node(Op::multiply_add, {zero, f32(unit), f32(power)})});
}

} // namespace

std::optional<tensor::Program> unpacked(const tensor::Program& program) {
  using tensor::Op;
  return LowBitProduct::rewrite_all(program, [](LowBitProduct& found) {
    tensor::Expr sum = f32(0);
    // The low half of each word goes first, so that the word's register is free once it is shifted.
    for (std::int64_t first = 0; first < found.step_length; first += found.per_word()) {
      for (const bool is_high : {false, true}) {
        for (std::int64_t term = first; term < first + found.per_word(); ++term) {
          if ((LowBitProduct::first_bit(term - first) >= 16) == is_high) {
            sum = node(Op::multiply_add, {add_read(found.product, found.activation(term)),
                                          real_level(found, term), std::move(sum)});
          }
        }
      }
    }
    // An infinite scale makes the formula's terms infinities of both signs, whose sum is a NaN.
    const tensor::Expr scale = node(Op::multiply_add, {found.scale(), f32(0), found.scale()});
    const auto times = [](tensor::Expr a, tensor::Expr b) {
      return node(Op::multiply, {std::move(a), std::move(b)});
    };
    // A tile's rows share the product of the last two, which only an f16 is sure not to overflow.
    found.product.value = found.has_f16_scale() ? times(std::move(sum), times(scale, f32(1 << level_shift)))
                                                : times(times(std::move(sum), scale), f32(1 << level_shift));
  });
}

} // namespace ridgeline::schedule
