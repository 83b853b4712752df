// Reads the right side of a stage: its operators, functions, casts and numbers.
#pragma once

#include "core/compiler/tensor/lexer.h"
#include "core/compiler/tensor/parser.h"

#include <functional>
#include <optional>

namespace ridgeline::tensor {

// What is known of a whole value's size. Arithmetic on indices takes i64 where i32 could overflow.
struct Magnitude {
  // Empty for what may wrap: a tensor of 32 bits or more, a cast to such a type, and whatever uses those.
  std::optional<long double> largest;
  bool has_index = false;
  bool has_tensor = false;
};
// Of a tensor's element.
[[nodiscard]] Magnitude magnitude_of(Type type);

struct Value {
  Expr expr;
  std::optional<Type> cast; // If it is written as one, even where that changes nothing.
  // For a bare number, which takes the type of the operand beside it: its value before any rounding.
  std::optional<long double> literal;
  bool is_whole_literal = false; // It is written with digits alone.
  Magnitude magnitude;
};

// `read` is given each name that is no function, and takes the brackets that follow it.
[[nodiscard]] Value parse_value(Lexer& lexer, const Source& source,
                                const std::function<Value(const Token&)>& read);

// `term` in a type that holds a reduction of so many terms, and with that reduction's magnitude.
[[nodiscard]] Value for_reduction(const Lexer& lexer, Value term, Reduction reduction, long double terms);

} // namespace ridgeline::tensor
