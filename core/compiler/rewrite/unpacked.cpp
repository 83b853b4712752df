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
  const tensor::Expr unit = tensor::number(std::ldexp(1.0, -level_shift), Type::f32);
  return node(Op::subtract,
              {raised, node(Op::multiply_add, {found.zero(), unit, tensor::number(power, Type::f32)})});
}

} // namespace

std::optional<tensor::Program> unpacked(const tensor::Program& program) {
  using tensor::Op;
  return LowBitProduct::rewrite_all(program, [](LowBitProduct& found) {
    const tensor::Expr zero = tensor::number(0, Type::f32);
    tensor::Expr sum = zero;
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
    const tensor::Expr scale = node(Op::multiply_add, {found.scale(), zero, found.scale()});
    found.product.value = node(Op::multiply, {node(Op::multiply, {std::move(sum), scale}),
                                              tensor::number(1 << level_shift, Type::f32)});
  });
}

} // namespace ridgeline::schedule
