// The value of a stage, as a tree. Every node has a type, and the functions below insert the casts that give
// an operation's operands one arithmetic type, so neither the reference nor a code generator promotes
// anything.
#pragma once

#include "core/base/type.h"

#include <vector>

namespace ridgeline::tensor {

// In rising order of cost.
enum class Op : std::uint8_t {
  number,
  read,
  add,
  subtract,
  multiply,
  divide,
  min, // These three give a NaN if an operand is one.
  max,
  relu,
  negate,
  abs,
  less,
  less_equal,
  equal,
  not_equal,
  logical_and,
  logical_or,
  select, // The second operand where the first is true, and else the third, whatever the other one holds.
  // To the node's type. A whole number wraps. A real one loses its fraction, stops at the ends of the new
  // type's arithmetic type, and then wraps; a NaN becomes 0.
  cast,
  floor,
  round, // Ties go to the even number.
  sqrt,
  bit_and,
  shift_right,    // It keeps the sign. The count is taken modulo the bits of the type.
  f16_from_bytes, // The f16 whose low and high bytes are the low bytes of the two operands.
  // Only rewrites use these, up to `exp`. They work on words, which are i32s that hold four bytes or two
  // bf16s.
  f32_from_bits,
  multiply_add, // Of f32s: the product of the first two, plus the third, with one rounding or two.
  // As dot_bytes, where each unsigned byte is under 16. It adds to the third operand, which is 0 or a chain
  // of at most seven more. The sum has a form of the back end's choosing, which only the next can read.
  dot_nibbles,
  total_of_dots, // The second operand, plus the sum that the first holds.
  join_bytes,    // The low byte of the first operand, below the rest of the second.
  join_bf16,
  dot_bytes,  // Of the first word's unsigned bytes with the second's signed ones.
  dot_shorts, // Of two words that each hold two i16s.
  dot_bf16,
  exp,
  expm1,
  log,
  log1p,
  tanh,
  erf,
  sigmoid,
  gelu,
  sin,
  cos,
  pow,
};

struct Expr {
  Op op = Op::number;
  // A type that holds every value of the node. The value itself is kept in that type's arithmetic type.
  Type type = Type::f32;
  long double number = 0; // For Op::number.
  int read = 0;           // For Op::read: a position in the stage's reads.
  std::vector<Expr> operands;

  bool operator==(const Expr&) const = default;
};

// In an elementwise stage that has been fused into its producer, the read that stands for the result so far.
inline constexpr int result_read = -1;

// A function's name, or an operator's sign.
[[nodiscard]] const char* to_string(Op op);
// Whether it converts whole operands to a real type.
[[nodiscard]] bool needs_real(Op op);

// Rounded to the type.
[[nodiscard]] Expr number(long double value, Type type);
[[nodiscard]] Expr read_of(int position, Type type);
// `expr` itself where the cast could change nothing.
[[nodiscard]] Expr cast(Expr expr, Type type);
// Whole operands become i64 if one is, and any operand becomes the widest real type that another has.
[[nodiscard]] Expr applied(Op op, std::vector<Expr> operands);

enum class Reduction : std::uint8_t { none, sum, product, max, min };

// As a stage has it: "+=".
[[nodiscard]] const char* to_string(Reduction reduction);
// What takes one more term into a reduction.
[[nodiscard]] Op combining_op(Reduction reduction);
// What a reduction in this arithmetic type starts from.
[[nodiscard]] long double identity(Reduction reduction, Type type);

} // namespace ridgeline::tensor
