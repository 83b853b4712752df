#include "core/network/graph/idioms.h"

#include "core/base/text.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace ridgeline::graph {
namespace {

// Bounds the ones and zeros that a layer norm is given, since a file can declare any size.
constexpr std::int64_t longest_row = 1 << 16;

// A side of a sum or a product: a value, or else a literal.
struct Operand {
  int value = -1;
  double literal = 0;
};

using Operands = std::pair<Operand, Operand>;

struct Product {
  std::vector<int> factors;
  double coefficient = 1;
};

// Exporters round their constants, some to f16.
bool is_near(double number, double expected) {
  return std::abs(number / expected - 1) < 2e-4;
}

std::optional<Operand> operand_of(const Node& node, std::string_view text) {
  if (text.size() == 2 && text[0] == '$') {
    return Operand{.value = node.inputs.at(text[1] - '0')};
  }
  const std::optional<double> literal = parse_real(text);
  return literal ? std::optional(Operand{.literal = *literal}) : std::nullopt;
}

class Idioms {
public:
  explicit Idioms(Graph& graph)
      : graph_(graph), writers_(graph.values.size()), readers_(graph.values.size()) {
    for (const Node& node : graph.nodes) {
      for (const int input : node.inputs) {
        ++readers_[input];
      }
    }
    for (const int output : graph.outputs) {
      ++readers_[output];
    }
  }

  void rewrite() {
    for (Node& node : graph_.nodes) {
      if (node.output >= 0 && graph_.values[node.output].type == Type::f32) {
        writers_[node.output] = &node;
        find_gelu(node);
        find_normalisation(node);
        absorb_into_norm(node, "*", 1);
        absorb_into_norm(node, "+", 2);
      }
    }
  }

private:
  template <typename Kind>
  [[nodiscard]] const Kind* written_by(int value) const {
    const bool is_written = value >= 0 && value < std::ssize(writers_) && writers_[value] != nullptr;
    return is_written ? std::get_if<Kind>(&writers_[value]->operation) : nullptr;
  }

  // The argument, if `value` is this formula of one input; else -1.
  [[nodiscard]] int argument(int value, std::string_view formula) const {
    const Map* map = written_by<Map>(value);
    return map != nullptr && map->formula == formula ? writers_[value]->inputs[0] : -1;
  }

  // The sides, if `value` is just "a SIGN b". A sum or a product has any literal second.
  [[nodiscard]] std::optional<Operands> sides(int value, std::string_view sign) const {
    const Map* map = written_by<Map>(value);
    const std::vector<std::string> words = split(map != nullptr ? map->formula : "", ' ');
    if (words.size() != 3 || words[1] != sign) {
      return std::nullopt;
    }
    const std::optional<Operand> left = operand_of(*writers_[value], words[0]);
    const std::optional<Operand> right = operand_of(*writers_[value], words[2]);
    if (!left || !right) {
      return std::nullopt;
    }
    return left->value < 0 && (sign == "+" || sign == "*") ? Operands{*right, *left}
                                                           : Operands{*left, *right};
  }

  // Adds `value` to a product, looking through `depth` multiplications.
  void multiply(Product& product, Operand operand, int depth) const {
    if (operand.value < 0) {
      product.coefficient *= operand.literal;
    } else if (const auto both = depth > 0 ? sides(operand.value, "*") : std::nullopt) {
      multiply(product, both->first, depth - 1);
      multiply(product, both->second, depth - 1);
    } else if (const auto ratio = depth > 0 ? sides(operand.value, "/") : std::nullopt;
               ratio && ratio->second.value < 0) {
      multiply(product, ratio->first, depth - 1);
      product.coefficient /= ratio->second.literal;
    } else {
      product.factors.push_back(operand.value);
    }
  }

  // x, if `value` is 1 + erf(x / √2); else -1.
  [[nodiscard]] int gated(int value) const {
    const auto sum = sides(value, "+");
    const int scaled = sum && sum->second.literal == 1 ? argument(sum->first.value, "erf($0)") : -1;
    Product product;
    multiply(product, {scaled}, 1);
    const bool fits = product.factors.size() == 1 && is_near(product.coefficient, 1 / std::numbers::sqrt2);
    return fits ? product.factors[0] : -1;
  }

  void find_gelu(Node& node) const {
    Product product;
    multiply(product, {node.output}, 2);
    for (const int factor : product.factors) {
      const int x = gated(factor);
      if (x < 0) {
        continue;
      }
      // x may be a product itself, which the search above has then opened.
      for (const int depth : {0, 1}) {
        Product expected{{factor}, 0.5};
        multiply(expected, {x}, depth);
        if (std::ranges::is_permutation(product.factors, expected.factors) &&
            is_near(product.coefficient, expected.coefficient)) {
          node.operation = Map{"gelu($0)"};
          node.inputs = {x};
          return;
        }
      }
    }
  }

  // x, if `value` is its mean along the last axis; else -1.
  [[nodiscard]] int averaged(int value) const {
    const Reduce* reduce = written_by<Reduce>(value);
    const bool fits = reduce != nullptr && reduce->kind == Reduce::Kind::mean && reduce->axes.size() == 1 &&
                      reduce->axes[0] + 1 == std::ssize(graph_.values[value].shape);
    return fits ? writers_[value]->inputs[0] : -1;
  }

  // x, if `value` is x less its mean; else -1.
  [[nodiscard]] int centred(int value) const {
    const auto both = sides(value, "-");
    return both && averaged(both->second.value) == both->first.value ? both->first.value : -1;
  }

  int add_row(std::int64_t size, float number) {
    std::string data;
    for (std::int64_t i = 0; i < size; ++i) {
      data += bytes_of(Type::f32, number);
    }
    graph_.values.push_back({.name = number == 0 ? "zeros" : "ones",
                             .shape = {size},
                             .data = std::make_shared<const std::string>(std::move(data))});
    return static_cast<int>(graph_.values.size()) - 1;
  }

  void find_normalisation(Node& node) {
    const auto ratio = sides(node.output, "/");
    const int x = ratio ? centred(ratio->first.value) : -1;
    const auto sum = x >= 0 ? sides(argument(ratio->second.value, "sqrt($0)"), "+") : std::nullopt;
    const auto square = sum && sum->second.value < 0 ? sides(averaged(sum->first.value), "*") : std::nullopt;
    if (!square || centred(square->first.value) != x || centred(square->second.value) != x) {
      return;
    }
    if (const std::int64_t size = graph_.values[x].shape.back(); size <= longest_row) {
      node.operation = LayerNorm{sum->second.literal};
      node.inputs = {x, add_row(size, 1), add_row(size, 0)};
    }
  }

  // Makes a constant row that multiplies a norm's output, or is added to it, the norm's input at `slot`. That
  // input and those after it must be ones that add_row() made.
  void absorb_into_norm(Node& node, std::string_view sign, std::size_t slot) const {
    const auto both = sides(node.output, sign);
    if (!both || both->second.value < 0) {
      return;
    }
    for (const auto& [norm, row] : {*both, Operands{both->second, both->first}}) {
      if (written_by<LayerNorm>(norm.value) == nullptr || readers_[norm.value] != 1) {
        continue;
      }
      std::vector<int> inputs = writers_[norm.value]->inputs;
      const bool is_free = std::all_of(inputs.begin() + static_cast<int>(slot), inputs.end(),
                                       [&](int input) { return input >= std::ssize(writers_); });
      if (is_free && graph_.values[row.value].data &&
          graph_.values[row.value].shape == graph_.values[inputs[slot]].shape) {
        inputs[slot] = row.value;
        node.operation = writers_[norm.value]->operation;
        node.inputs = inputs;
        return;
      }
    }
  }

  Graph& graph_;
  // For each value that the graph came with.
  std::vector<const Node*> writers_;
  std::vector<int> readers_;
};

} // namespace

void recognise_idioms(Graph& graph) {
  Idioms(graph).rewrite();
}

} // namespace ridgeline::graph
