// A level becomes an f32 with no conversion. Its bits are put in the fraction of a power of two so large that
// the lowest of them is worth 1, and that power and the zero point are subtracted, which is exact. So each
// weight is the very number that the plain formula has.
#include "core/compiler/rewrite/low_bit.h"

#include <bit>
#include <cmath>

namespace ridgeline::schedule {

std::optional<tensor::Program> unpacked(const tensor::Program& program) {
  using tensor::Op;
  return LowBitProduct::rewrite_all(program, [](LowBitProduct& found) {
    tensor::Stage& product = found.product;
    for (std::int64_t term = 0; term < found.step_length; ++term) {
      // A fraction has room for half a word.
      const std::int64_t bit = LowBitProduct::first_bit(term % found.per_word());
      tensor::Expr word = found.word(term / found.per_word());
      word = bit < 16 ? word : node(Op::shift_right, {word, i32(16)});
      const float power = std::ldexp(1.0F, static_cast<int>(23 - bit % 16));
      const tensor::Expr field = node(Op::bit_and, {word, i32(((1 << found.bits) - 1) << bit % 16)});
      const tensor::Expr raised =
          node(Op::f32_from_bits, {node(Op::add, {field, i32(std::bit_cast<std::int32_t>(power))})});
      const tensor::Expr level =
          node(Op::subtract, {raised, node(Op::add, {found.zero(), tensor::number(power, Type::f32)})});
      tensor::Expr addend = node(Op::multiply, {add_read(product, found.activation(term)),
                                                node(Op::multiply, {level, found.scale()})});
      product.value =
          term == 0 ? std::move(addend) : node(Op::add, {std::move(product.value), std::move(addend)});
    }
  });
}

} // namespace ridgeline::schedule
