// ONNX's elementwise operators. Each has a formula, and the same as a function for constants.
#include "core/formats/models/movement.h"
#include "core/formats/models/onnx_call.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numbers>

namespace ridgeline::formats::models {
namespace {

// With no formula, it is supported on constants only.
int applied(const OnnxCall& call, std::string_view formula, const std::vector<int>& inputs, Element type,
            const Function& function) {
  if (formula.empty() && !are_constant(call.builder, inputs)) {
    throw Declined{is_real(call.operand(0).type) ? "of a value that is not constant"
                                                 : "of whole numbers that are not constant"};
  }
  return compute(call.builder, formula, inputs, type, function);
}

// Of the first input and then these attributes, which have these defaults.
auto unary(const char* formula, Function function,
           std::vector<std::pair<const char*, float>> attributes = {}) {
  return [=](OnnxCall& call) {
    std::vector<int> inputs{call.input(0)};
    for (const auto& [name, usual] : attributes) {
      inputs.push_back(filled(call.builder, {}, call.real(name, usual)));
    }
    call.give(applied(call, formula, inputs, call.operand(0).type, function));
  };
}

// Of any number of inputs, two at a time.
auto binary(const char* formula, Function function) {
  return [=](OnnxCall& call) {
    int result = call.input(0);
    for (std::size_t next = 1; next < call.node.inputs.size(); ++next) {
      result = applied(call, formula, {result, call.input(next)}, call.operand(0).type, function);
    }
    call.give(result);
  };
}

// Arithmetic on an infinity would give NaN where a choice or a comparison must not.
int made_finite(Builder& builder, int value) {
  if (!builder.is_constant(value) || !is_real(builder[value].type)) {
    return value;
  }
  return fold(builder, {value}, Element::f32,
              [](Numbers n) { return std::clamp<Number>(n[0], -FLT_MAX, FLT_MAX); });
}

auto comparison(std::string formula, Function function) {
  return [=](OnnxCall& call) {
    std::vector<int> inputs{call.input(0), call.input(1)};
    if (!are_constant(call.builder, inputs)) {
      inputs = {made_finite(call.builder, inputs[0]), made_finite(call.builder, inputs[1])};
    }
    call.give(compute(call.builder, formula, inputs, Element::u8, function), Element::u8);
  };
}

Number sum(Numbers n) {
  return n[0] + n[1];
}

Number product(Numbers n) {
  return n[0] * n[1];
}

Number greatest(Numbers n) {
  return std::max(n[0], n[1]);
}

Number least(Numbers n) {
  return std::min(n[0], n[1]);
}

Number quotient(Numbers n) {
  return n[0] / n[1];
}

void read_div(OnnxCall& call) {
  binary(is_real(call.operand(0).type) ? "$0 / $1" : "", quotient)(call);
}

void read_mod(OnnxCall& call) {
  const bool follows_dividend = call.integer("fmod", 0) != 0;
  binary("", [=](Numbers n) {
    const Number rest = std::fmod(n[0], n[1]);
    return follows_dividend || rest * n[1] >= 0 ? rest : rest + n[1];
  })(call);
}

void read_mean(OnnxCall& call) {
  binary("$0 + $1", sum)(call);
  const int count = filled(call.builder, {}, call.node.inputs.size());
  Operand& total = call.results.front();
  total.value = compute(call.builder, "$0 / $1", {total.value, count}, total.type, quotient);
}

void read_pow(OnnxCall& call) {
  Builder& builder = call.builder;
  const std::vector<int> inputs{call.input(0), call.input(1)};
  if (are_constant(builder, inputs)) {
    return call.give(
        fold(builder, inputs, call.operand(0).type, [](Numbers n) { return std::pow(n[0], n[1]); }));
  }
  static const std::map<Number, const char*> formulas{
      {-2, "1.0 / ($0 * $0)"}, {-1, "1.0 / $0"}, {-0.5, "1.0 / sqrt($0)"}, {0.5, "sqrt($0)"},
      {1, "$0 * 1.0"},         {2, "$0 * $0"},   {3, "$0 * $0 * $0"},      {4, "($0 * $0) * ($0 * $0)"}};
  const bool is_single = builder.is_constant(inputs[1]) && graph::elements(builder.shape(inputs[1])) == 1;
  const Number exponent = is_single ? number_at(builder[inputs[1]], 0) : 0;
  if (std::isfinite(exponent) && formulas.contains(exponent)) {
    return call.give(map(builder, formulas.at(exponent), inputs));
  }
  if (exponent == std::trunc(exponent)) {
    throw Declined{"with an exponent other than one fraction, or one whole number from -2 to 4"};
  }
  call.give(map(builder, "exp(log($0) * $1)", inputs));
}

void read_clip(OnnxCall& call) {
  Builder& builder = call.builder;
  // A bound that no f32 passes is none.
  const auto bound = [&](const char* name, std::size_t position, float none) -> std::optional<int> {
    const int value =
        call.has_input(position) ? call.input(position) : filled(builder, {}, call.real(name, none));
    return builder.is_constant(value) && scalar(builder, value, "bounds") / none >= 1 ? std::nullopt
                                                                                      : std::optional(value);
  };
  const std::optional<int> low = bound("min", 1, -FLT_MAX);
  const std::optional<int> high = bound("max", 2, FLT_MAX);
  const Element type = call.operand(0).type;
  const int x = call.input(0);
  if (low && high) {
    call.give(compute(builder, "min(max($0, $1), $2)", {x, *low, *high}, type,
                      [](Numbers n) { return std::min(std::max(n[0], n[1]), n[2]); }));
  } else if (low && builder.is_constant(*low) && scalar(builder, *low, "bounds") == 0) {
    call.give(compute(builder, "relu($0)", {x, *low}, type, greatest));
  } else if (low) {
    call.give(compute(builder, "max($0, $1)", {x, *low}, type, greatest));
  } else {
    call.give(high ? compute(builder, "min($0, $1)", {x, *high}, type, least) : x);
  }
}

void read_gelu(OnnxCall& call) {
  if (call.text("approximate", "none") == "tanh") {
    return unary(tanh_gelu_formula, [](Numbers n) {
      const Number x = n[0];
      return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
    })(call);
  }
  unary("gelu($0)", [](Numbers n) { return n[0] / 2 * (1 + std::erf(n[0] / std::numbers::sqrt2)); })(call);
}

// Whether a condition is the same constant everywhere, and if so which.
std::optional<bool> uniform_truth(const graph::Value& condition) {
  if (!condition.data || condition.type != Element::u8) {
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
  const Element type = call.operand(1).type;
  if (const std::optional<bool> truth = uniform_truth(builder[condition])) {
    const Shape choices = common_shape(builder, builder.shape(yes), builder.shape(no));
    call.give(broadcast(builder, *truth ? yes : no, common_shape(builder, builder.shape(condition), choices)),
              type);
  } else if (are_constant(builder, {condition, yes, no})) {
    call.give(fold(builder, {condition, yes, no}, type, [](Numbers n) { return n[0] != 0 ? n[1] : n[2]; }),
              type);
  } else {
    call.give(map(builder, choice_formula, {condition, made_finite(builder, yes), made_finite(builder, no)}),
              type);
  }
}

// Attention guards against a row that is all -inf. Masks are finite here, so such a softmax has no NaN.
void read_is_nan(OnnxCall& call) {
  const int x = call.input(0);
  const graph::Node* writer = call.builder.writer(x);
  call.give(writer != nullptr && std::holds_alternative<graph::Softmax>(writer->operation)
                ? filled(call.builder, call.builder.shape(x), 0, Element::u8)
                : applied(call, "", {x}, Element::u8, [](Numbers n) { return std::isnan(n[0]); }),
            Element::u8);
}

Number leaky(Numbers n) {
  return n[0] < 0 ? n[0] * n[1] : n[0];
}

} // namespace

OnnxOperators onnx_elementwise_operators() {
  const std::string above = is_positive_formula("$0 - $1");
  const std::string below = is_positive_formula("$1 - $0");
  return {
      {"Abs", unary("abs($0)", [](Numbers n) { return std::abs(n[0]); })},
      {"Add", binary("$0 + $1", sum)},
      {"And", binary("$0 * $1", product)},
      {"Ceil", unary("", [](Numbers n) { return std::ceil(n[0]); })},
      {"Clip", read_clip},
      {"Cos", unary("cos($0)", [](Numbers n) { return std::cos(n[0]); })},
      {"Div", read_div},
      {"Elu", unary("relu($0) + $1 * (exp(min($0, 0.0)) - 1.0)",
                    [](Numbers n) { return n[0] < 0 ? n[1] * std::expm1(n[0]) : n[0]; }, {{"alpha", 1}})},
      {"Equal",
       comparison("1.0 - " + is_positive_formula("abs($0 - $1)"), [](Numbers n) { return n[0] == n[1]; })},
      {"Erf", unary("erf($0)", [](Numbers n) { return std::erf(n[0]); })},
      {"Exp", unary("exp($0)", [](Numbers n) { return std::exp(n[0]); })},
      {"Floor", unary("", [](Numbers n) { return std::floor(n[0]); })},
      {"Gelu", read_gelu},
      {"Greater", comparison(above, [](Numbers n) { return n[0] > n[1]; })},
      {"GreaterOrEqual", comparison("1.0 - " + below, [](Numbers n) { return n[0] >= n[1]; })},
      {"HardSigmoid", unary("min(max($0 * $1 + $2, 0.0), 1.0)",
                            [](Numbers n) { return std::clamp<Number>(n[0] * n[1] + n[2], 0, 1); },
                            {{"alpha", 0.2F}, {"beta", 0.5F}})},
      {"HardSwish",
       unary(hard_swish_formula, [](Numbers n) { return n[0] * std::clamp<Number>(n[0] / 6 + 0.5, 0, 1); })},
      {"IsNaN", read_is_nan},
      {"LeakyRelu", unary(leaky_relu_formula, leaky, {{"alpha", 0.01F}})},
      {"Less", comparison(below, [](Numbers n) { return n[0] < n[1]; })},
      {"LessOrEqual", comparison("1.0 - " + above, [](Numbers n) { return n[0] <= n[1]; })},
      {"Log", unary("log($0)", [](Numbers n) { return std::log(n[0]); })},
      {"Max", binary("max($0, $1)", greatest)},
      {"Mean", read_mean},
      {"Min", binary("min($0, $1)", least)},
      {"Mod", read_mod},
      {"Mul", binary("$0 * $1", product)},
      {"Neg", unary("-$0", [](Numbers n) { return -n[0]; })},
      {"Not", unary("1.0 - $0", [](Numbers n) { return n[0] == 0; })},
      {"Or", binary("max($0, $1)", greatest)},
      {"PRelu", binary(leaky_relu_formula, leaky)},
      {"Pow", read_pow},
      {"Reciprocal", unary("1.0 / $0", [](Numbers n) { return 1 / n[0]; })},
      {"Relu", unary("relu($0)", [](Numbers n) { return std::max<Number>(n[0], 0); })},
      {"Sigmoid", unary("sigmoid($0)", [](Numbers n) { return 1 / (1 + std::exp(-n[0])); })},
      {"Sin", unary("sin($0)", [](Numbers n) { return std::sin(n[0]); })},
      {"Softplus",
       unary("relu($0) + log(1.0 + exp(-abs($0)))", [](Numbers n) { return std::log1p(std::exp(n[0])); })},
      {"Sqrt", unary("sqrt($0)", [](Numbers n) { return std::sqrt(n[0]); })},
      {"Sub", binary("$0 - $1", [](Numbers n) { return n[0] - n[1]; })},
      {"Sum", binary("$0 + $1", sum)},
      {"Tanh", unary("tanh($0)", [](Numbers n) { return std::tanh(n[0]); })},
      {"Where", read_where},
      {"Xor", binary("abs($0 - $1)", [](Numbers n) { return n[0] != n[1]; })},
  };
}

} // namespace ridgeline::formats::models
