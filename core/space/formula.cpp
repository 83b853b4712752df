#include "core/space/formula.h"

#include "core/space/formula_node.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

namespace ridgeline {
namespace {

using Kind = FormulaNode::Kind;

// Nodes visited and list items made or read.
constexpr std::size_t max_steps = 2'000'000;

class Evaluator {
public:
  explicit Evaluator(const Config& config) : config_(config) {}

  Datum value(const FormulaNode& node) {
    try {
      spend(1);
      return compute(node);
    } catch (const Undefined& error) {
      throw error.place() ? error : Undefined(node.where(), error.what());
    } catch (const InputError& error) {
      throw error.place() ? error : InputError(node.where(), error.what());
    }
  }

private:
  void spend(std::size_t steps) {
    steps_ += steps;
    if (steps_ > max_steps) {
      throw InputError("this takes too long to work out");
    }
  }

  Datum compute(const FormulaNode& node) {
    switch (node.kind) {
    case Kind::constant:
      return node.datum;
    case Kind::knob:
      if (node.slot >= config_.size()) {
        throw InputError("this must be the same for every config, so it cannot use a knob");
      }
      return items_of(node.datum).at(config_[node.slot]);
    case Kind::variable:
      return variables_.at(node.slot);
    case Kind::list:
      return Datum::list(parts(node));
    case Kind::comprehension:
      return comprehend(node);
    case Kind::choice:
      return value(*node.parts[value(*node.parts[0]).is_true() ? 1 : 2]);
    case Kind::all:
    case Kind::any: {
      const Datum first = value(*node.parts[0]);
      return first.is_true() == (node.kind == Kind::any) ? first : value(*node.parts[1]);
    }
    case Kind::chain:
      return {holds(node)};
    case Kind::call:
      break;
    }
    return applied(node.words.front(), parts(node));
  }

  Datum applied(std::string_view word, std::span<const Datum> operands) {
    for (const Datum& operand : operands) {
      spend(word == "[" ? 0 : length(operand));
    }
    Datum result = apply(word, operands);
    spend(length(result));
    return result;
  }

  static std::size_t length(const Datum& datum) {
    const auto* list = std::get_if<Datum::List>(&datum.held);
    return list != nullptr ? (*list)->size() : 0;
  }

  std::vector<Datum> parts(const FormulaNode& node) {
    std::vector<Datum> values;
    values.reserve(node.parts.size());
    for (const FormulaNode::Pointer& part : node.parts) {
      values.push_back(value(*part));
    }
    return values;
  }

  bool holds(const FormulaNode& node) {
    std::array<Datum, 2> sides{Datum(), value(*node.parts[0])};
    for (std::size_t i = 0; i < node.words.size(); ++i) {
      sides[0] = std::exchange(sides[1], value(*node.parts[i + 1]));
      if (!applied(node.words[i], sides).is_true()) {
        return false;
      }
    }
    return true;
  }

  Datum comprehend(const FormulaNode& node) {
    variables_.resize(std::max(variables_.size(), node.slot + 1));
    const Datum source = value(*node.parts[1]);
    std::vector<Datum> items;
    for (const Datum& item : items_of(source)) {
      variables_[node.slot] = item;
      if (std::all_of(node.parts.begin() + 2, node.parts.end(),
                      [&](const auto& condition) { return value(*condition).is_true(); })) {
        items.push_back(value(*node.parts[0]));
      }
    }
    return Datum::list(std::move(items));
  }

  const Config& config_;

  std::vector<Datum> variables_;
  std::size_t steps_ = 0;
};

Value value_of(const Datum& datum, const Place& place) {
  return std::visit(
      [&]<typename Held>(const Held& held) -> Value {
        if constexpr (std::is_same_v<Held, Datum::List>) {
          throw InputError(place, "this needs a single value, not a list");
        } else {
          return held;
        }
      },
      datum.held);
}

} // namespace

Datum Datum::of(const Value& value) {
  return std::visit([](const auto& held) { return Datum{held}; }, value);
}

Datum Datum::list(std::vector<Datum> items) {
  if (items.size() > max_list_items) {
    throw InputError(fmt::format("a list may have up to {} items", max_list_items));
  }
  return {std::make_shared<const std::vector<Datum>>(std::move(items))};
}

bool Datum::is_true() const {
  if (const auto* text = std::get_if<std::string>(&held)) {
    return !text->empty();
  }
  return std::holds_alternative<List>(held) ? !items_of(*this).empty() : real_of(*this) != 0;
}

Formula::Formula(std::string_view text, const Place& place, const Scope& scope)
    : root_(parse_formula(text, place, scope)), place_(place) {}

Datum Formula::value(const Config& config) const {
  return Evaluator(config).value(*root_);
}

std::vector<Value> Formula::values() const {
  const Datum all = value();
  if (!std::holds_alternative<Datum::List>(all.held)) {
    return {value_of(all, place_)};
  }
  std::vector<Value> values;
  for (const Datum& item : items_of(all)) {
    values.push_back(value_of(item, place_));
  }
  return values;
}

std::optional<std::size_t> Formula::last_knob() const {
  return root_->last_knob;
}

} // namespace ridgeline
