// Reads the right side of a stage: its operators, functions, casts and numbers.
#pragma once

#include "core/tensor/lexer.h"
#include "core/tensor/parser.h"

#include <functional>
#include <optional>

namespace ridgeline::tensor {

struct Value {
  Expr expr;
  std::optional<Type> cast; // If it is written as one, even where that changes nothing.
  // For a bare number, which takes the type of the operand beside it: its value before any rounding.
  std::optional<long double> literal;
  bool is_whole_literal = false; // It is written with digits alone.
};

// `read` is given each name that is no function, and takes the brackets that follow it.
[[nodiscard]] Value parse_value(Lexer& lexer, const Source& source,
                                const std::function<Expr(const Token&)>& read);

} // namespace ridgeline::tensor
