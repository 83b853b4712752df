// ONNX's elementwise operators. Each is a formula.
#include "core/network/importers/onnx/onnx_call.h"
#include "core/network/importers/operations/movement.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numbers>

namespace ridgeline::importers::models {
namespace {

// Of the first input and then these attributes, which have these defaults.
auto unary(const char* formula, std::vector<std::pair<const char*, float>> attributes = {}) {
  return [=](OnnxCall& call) {
    std::vector<int> inputs{call.input(0)};
    for (const auto& [name, usual] : attributes) {
      inputs.push_back(filled(call.builder, {}, call.real(name, usual)));
    }
    call.give(map(call.builder, formula, inputs));
  };
}

// Of any number of inputs, two at a time.
auto binary(const char* formula) {
  return [=](OnnxCall& call) {
    int result = call.input(0);
    for (std::size_t next = 1; next < call.node.inputs.size(); ++next) {
      result = map(call.builder, formula, {result, call.input(next)});
    }
    call.give(result);
  };
}

auto predicate(const char* formula, std::size_t count = 2) {
  return [=](OnnxCall& call) {
    std::vector<int> inputs{call.input(0), call.input(count - 1)};
    inputs.resize(count);
    call.give(map(call.builder, formula, inputs, Encoding{Type::boolean}), Type::boolean);
  };
}

// For what the language has no operation for.
void give_folded(OnnxCall& call, const Function& function) {
  const std::vector<int> inputs{call.input(0), call.input(1)};
  if (!are_constant(call.builder, inputs)) {
    throw Declined{is_real(call.operand(0).type) ? "of a value that is not constant"
                                                 : "of whole numbers that are not constant"};
  }
  call.give(fold(call.builder, inputs, call.operand(0).type, function));
}

void read_div(OnnxCall& call) {
  is_real(call.operand(0).type) ? binary("$0 / $1")(call)
                                : give_folded(call, [](Numbers n) { return n[0] / n[1]; });
}

void read_mod(OnnxCall& call) {
  const bool follows_dividend = call.integer("fmod", 0) != 0;
  give_folded(call, [=](Numbers n) {
    const Number rest = std::fmod(n[0], n[1]);
    return follows_dividend || rest * n[1] >= 0 ? rest : rest + n[1];
  });
}

void read_mean_of_inputs(OnnxCall& call) {
  binary("$0 + $1")(call);
  Operand& total = call.results.front();
  total.value =
      map(call.builder, "$0 / $1", {total.value, filled(call.builder, {}, call.node.inputs.size())});
}

void read_pow(OnnxCall& call) {
  Builder& builder = call.builder;
  const std::vector<int> inputs{call.input(0), call.input(1)};
  static const std::map<Number, const char*> formulas{
      {-1, "1.0 / $0"}, {-0.5, "1.0 / sqrt($0)"}, {0.5, "sqrt($0)"},           {1, "$0 * 1"},
      {2, "$0 * $0"},   {3, "$0 * $0 * $0"},      {4, "($0 * $0) * ($0 * $0)"}};
  const bool is_single = builder.is_constant(inputs[1]) && graph::elements(builder.shape(inputs[1])) == 1;
  const Number exponent = is_single ? number_at(builder[inputs[1]], 0) : 0;
  if (std::isfinite(exponent) && formulas.contains(exponent) &&
      (exponent >= 1 || is_real(call.operand(0).type))) {
    return call.give(
        with_rank(builder, map(builder, formulas.at(exponent), {inputs[0]}), builder.rank(inputs[1])));
  }
  if (is_real(call.operand(0).type) || is_integer(call.operand(1).type)) {
    return call.give(map(builder, is_real(call.operand(0).type) ? "pow($0, $1)" : "ipow($0, $1)", inputs));
  }
  // A GPU's pow may fall just short of a whole result, such as 9 to the power 0.5.
  call.give(
      map(builder,
          "select(floor($1) == $1, ipow($0, i64($1)), i64(pow(f64($0), f64($1)) * f64(1.000000000000001)))",
          inputs));
}

void read_clip(OnnxCall& call) {
  Builder& builder = call.builder;
  // Older exporters give the largest f32 as an attribute where there is no bound.
  const auto bound = [&](const char* name, std::size_t position, float none) -> std::optional<int> {
    return call.has_input(position)           ? std::optional(call.input(position))
           : call.real(name, none) / none < 1 ? std::optional(filled(builder, {}, call.real(name, none)))
                                              : std::nullopt;
  };
  const std::optional<int> low = bound("min", 1, -FLT_MAX);
  const std::optional<int> high = bound("max", 2, FLT_MAX);
  const int x = call.input(0);
  if (low && high) {
    call.give(map(builder, "min(max($0, $1), $2)", {x, *low, *high}));
  } else if (low && builder.is_constant(*low) && scalar(builder, *low, "bounds") == 0) {
    call.give(map(builder, "relu($0)", {x}));
  } else if (low || high) {
    call.give(map(builder, low ? "max($0, $1)" : "min($0, $1)", {x, low ? *low : *high}));
  } else {
    call.give(x);
  }
}

void read_gelu(OnnxCall& call) {
  unary(call.text("approximate", "none") == "tanh" ? tanh_gelu_formula : "gelu($0)")(call);
}

// Whether a condition is the same constant everywhere, and if so which.
std::optional<bool> uniform_truth(const graph::Value& condition) {
  if (!condition.data || condition.type != Type::boolean) {
    return std::nullopt;
  }
  const auto falses = std::ranges::count(*condition.data, '\0');
  return falses == 0 || falses == std::ssize(*condition.data) ? std::optional(falses == 0) : std::nullopt;
}

void read_where(OnnxCall& call) {
  Builder& builder = call.builder;
  const int condition = call.input(0);
  const int yes = call.input(1);
  const int no = call.input(2);
  const Type type = call.operand(1).type;
  if (const std::optional<bool> truth = uniform_truth(builder[condition])) {
    const Shape choices = common_shape(builder, builder.shape(yes), builder.shape(no));
    call.give(broadcast(builder, *truth ? yes : no, common_shape(builder, builder.shape(condition), choices)),
              type);
  } else {
    call.give(map(builder, "select($0, $1, $2)", {condition, yes, no}, Encoding{held_type(type)}), type);
  }
}

} // namespace

OnnxOperators onnx_elementwise_operators() {
  return {
      {"Abs", unary("abs($0)")},
      {"Add", binary("$0 + $1")},
      {"And", predicate("$0 && $1")},
      {"Ceil", unary("-floor(-$0)")},
      {"Clip", read_clip},
      {"Cos", unary("cos($0)")},
      {"Div", read_div},
      {"Elu", unary("relu($0) + $1 * expm1(min($0, 0.0))", {{"alpha", 1}})},
      {"Equal", predicate("$0 == $1")},
      {"Erf", unary("erf($0)")},
      {"Exp", unary("exp($0)")},
      {"Floor", unary("floor($0)")},
      {"Gelu", read_gelu},
      {"Greater", predicate("$0 > $1")},
      {"GreaterOrEqual", predicate("$0 >= $1")},
      {"HardSigmoid", unary("min(max($0 * $1 + $2, 0.0), 1.0)", {{"alpha", 0.2F}, {"beta", 0.5F}})},
      {"HardSwish", unary(hard_swish_formula)},
      {"IsNaN", predicate("$0 != $0", 1)},
      {"LeakyRelu", unary(leaky_relu_formula, {{"alpha", 0.01F}})},
      {"Less", predicate("$0 < $1")},
      {"LessOrEqual", predicate("$0 <= $1")},
      {"Log", unary("log($0)")},
      {"Max", binary("max($0, $1)")},
      {"Mean", read_mean_of_inputs},
      {"Min", binary("min($0, $1)")},
      {"Mod", read_mod},
      {"Mul", binary("$0 * $1")},
      {"Neg", unary("-$0")},
      {"Not", predicate("!$0", 1)},
      {"Or", predicate("$0 || $1")},
      {"PRelu", binary("select($0 < 0, $0 * $1, $0)")},
      {"Pow", read_pow},
      {"Reciprocal", unary("1.0 / $0")},
      {"Relu", unary("relu($0)")},
      {"Round", unary("round($0)")},
      {"Sigmoid", unary("sigmoid($0)")},
      {"Sin", unary("sin($0)")},
      {"Softplus", unary("relu($0) + log1p(exp(-abs($0)))")},
      {"Sqrt", unary("sqrt($0)")},
      {"Sub", binary("$0 - $1")},
      {"Sum", binary("$0 + $1")},
      {"Tanh", unary("tanh($0)")},
      {"Where", read_where},
      {"Xor", predicate("$0 != $1")},
  };
}

} // namespace ridgeline::importers::models
