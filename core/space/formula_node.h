// A formula's tree, as its parser builds it and its evaluator walks it.
#pragma once

#include "core/space/formula.h"

#include <span>

namespace ridgeline {

struct FormulaNode {
  enum class Kind : std::uint8_t {
    constant,
    knob,     // `slot` is the knob, and `datum` the list of its values.
    variable, // Of a comprehension; `slot` counts from the outermost.
    list,
    comprehension, // Parts: the item, the list that `slot` runs over, and any conditions.
    choice,        // Parts: the condition, and the value with and without it.
    all,
    any,
    chain, // `words` has the comparisons between the parts.
    call,  // `words` has the operator or the function.
  };
  using Pointer = std::shared_ptr<const FormulaNode>;

  Kind kind = Kind::constant;
  Datum datum;
  std::size_t slot = 0;
  std::vector<std::string> words;
  std::vector<Pointer> parts;
  std::shared_ptr<const Place> place;
  std::size_t offset = 0; // From the place's column.
  int depth = 1;
  std::optional<std::size_t> last_knob;

  [[nodiscard]] Place where() const { return {place->source, place->line, place->column + offset}; }
};

inline constexpr std::size_t max_list_items = 100'000;

[[nodiscard]] FormulaNode::Pointer parse_formula(std::string_view text, const Place& place,
                                                 const Scope& scope);

[[nodiscard]] const std::vector<std::string>& formula_functions();
// Applies an operator or a function as Python does. Throws InputError or Undefined, with no place.
[[nodiscard]] Datum apply(std::string_view word, std::span<const Datum> operands);
[[nodiscard]] double real_of(const Datum& datum);
[[nodiscard]] const std::vector<Datum>& items_of(const Datum& datum);

} // namespace ridgeline
