#include "core/network/graph/fuse.h"

#include "core/network/graph/map_form.h"
#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>

namespace ridgeline::graph {
namespace {

// A formula names an input by one digit, and an expression has a limit on its terms.
constexpr std::size_t max_map_inputs = 10;
constexpr std::size_t max_formula_bytes = 200;

template <typename Text>
std::string substituted(const std::string& formula, Text text_of) {
  std::string result;
  for (std::size_t at = 0; at < formula.size(); ++at) {
    result += formula[at] == '$' ? text_of(formula[++at] - '0') : std::string(1, formula[at]);
  }
  return result;
}

std::vector<float> floats_of(const Value& value) {
  std::vector<float> floats(elements(value.shape));
  std::memcpy(floats.data(), value.data->data(), value.bytes());
  return floats;
}

// Multiplies each number, and says whether none has overflowed, underflowed or become a NaN.
bool scale_in_range(std::span<float> numbers, float scale) {
  bool is_in_range = true;
  for (float& number : numbers) {
    const float product = number * scale;
    is_in_range &= std::isnormal(product) || scale == 1 || (product == 0 && (number == 0 || scale == 0));
    number = product;
  }
  return is_in_range;
}

// For each channel: x × scale + shift. Either may be empty.
struct Affine {
  std::vector<float> scales;
  std::vector<float> shifts;
};

class Fuser {
public:
  Fuser(Graph& graph, bool fuses)
      : graph_(graph), fuses_(fuses), uses_(graph.values.size()), writers_(graph.values.size(), -1) {
    for (const Node& node : graph.nodes) {
      for (const int input : node.inputs) {
        ++uses_[input];
      }
    }
    for (const int output : graph.outputs) {
      ++uses_[output];
    }
  }

  std::vector<Layer> run() {
    for (const Node& node : graph_.nodes) {
      Layer layer{.node = node, .has_bias = is_product(node) && node.inputs.size() > 2};
      while (absorb_any(layer)) {
      }
      if (node.output >= 0) {
        writers_[node.output] = static_cast<int>(layers_.size());
      }
      layers_.emplace_back(std::move(layer));
    }
    std::vector<Layer> kept;
    for (std::optional<Layer>& layer : layers_) {
      if (layer) {
        kept.push_back(std::move(*layer));
      }
    }
    return kept;
  }

private:
  static bool is_product(const Node& node) {
    return std::holds_alternative<Conv>(node.operation) || std::holds_alternative<MatMul>(node.operation);
  }

  // The joined layer runs where the later one did, so all of its inputs are ready.
  bool absorb_any(Layer& layer) {
    for (std::size_t position = 0; position < layer.node.inputs.size() && layer.node.output >= 0;
         ++position) {
      const int input = layer.node.inputs[position];
      if (uses_[input] != 1 || writers_[input] < 0) {
        continue;
      }
      Layer first = *layers_[writers_[input]];
      if (absorb(first, layer.node, position)) {
        layers_[writers_[input]].reset();
        first.node.op += first.node.op.ends_with(layer.node.op) ? "" : "+" + layer.node.op;
        first.node.output = layer.node.output;
        layer = std::move(first);
        return true;
      }
    }
    return false;
  }

  // Makes `first` compute what `next` does of its output, if it can.
  bool absorb(Layer& first, const Node& next, std::size_t position) {
    Operation& operation = first.node.operation;
    if (const auto* transpose = std::get_if<Transpose>(&next.operation)) {
      auto* before = std::get_if<Transpose>(&operation);
      if (before != nullptr) {
        std::vector<int> order = transpose->order;
        std::ranges::transform(order, order.begin(), [&](int axis) { return before->order[axis]; });
        before->order = order;
      }
      return before != nullptr;
    }
    const auto* map = std::get_if<Map>(&next.operation);
    if (map == nullptr) {
      return std::holds_alternative<Reshape>(next.operation) && std::holds_alternative<Reshape>(operation);
    }
    const Value& from = graph_.values[first.node.output];
    const Value& to = graph_.values[next.output];
    if (from.shape != to.shape || from.quantisation != to.quantisation) {
      return false;
    }
    // A bare number takes its type from the output's, where that is f64.
    if (std::holds_alternative<Map>(operation)) {
      return fuses_ && !to.quantisation && (from.type == Type::f64) == (to.type == Type::f64) &&
             !is_half(from.type) && chain(first.node, next, position);
    }
    return from.type == to.type && is_product(first.node) && first.activation == "none" &&
           finish(first, next, position);
  }

  bool finish(Layer& product, const Node& next, std::size_t position) {
    const std::optional<MapForm> form = form_of(next, position);
    const Value& result = graph_.values[next.output];
    if (form && !form->activation.empty()) {
      const bool fits = fuses_ && (!result.quantisation || form->activation == "relu");
      product.activation = fits ? form->activation : "none";
      return fits;
    }
    if (!form || product.has_residual || result.quantisation) {
      return false;
    }
    if (!form->scale && !graph_.values[next.inputs[*form->shift]].data) {
      product.has_residual = fuses_ && graph_.values[next.inputs[*form->shift]].shape == result.shape;
      product.node.inputs.push_back(next.inputs[*form->shift]);
      return product.has_residual;
    }
    const Affine affine{
        form->scale ? per_channel(product.node, next.inputs[*form->scale]) : std::vector<float>(),
        form->shift ? per_channel(product.node, next.inputs[*form->shift]) : std::vector<float>()};
    return affine.scales.empty() != form->scale.has_value() &&
           affine.shifts.empty() != form->shift.has_value() && fold(product, affine);
  }

  static bool chain(Node& first, const Node& next, std::size_t position) {
    const std::string& formula = std::get<Map>(next.operation).formula;
    std::string& own = std::get<Map>(first.operation).formula;
    int mentions = 0;
    own = substituted(formula, [&, inner = own](std::size_t input) {
      mentions += input == position ? 1 : 0;
      if (input == position) {
        return "(" + inner + ")";
      }
      const std::size_t known = std::ranges::find(first.inputs, next.inputs[input]) - first.inputs.begin();
      if (known == first.inputs.size()) {
        first.inputs.push_back(next.inputs[input]);
      }
      return "$" + std::to_string(known);
    });
    return mentions == 1 && first.inputs.size() <= max_map_inputs && own.size() <= max_formula_bytes;
  }

  // Empty unless it is a constant with one element for each channel, or one for all.
  [[nodiscard]] std::vector<float> per_channel(const Node& product, int constant) const {
    const Shape& shape = graph_.values[product.output].shape;
    const std::size_t after = std::holds_alternative<Conv>(product.operation) ? 2 : 0;
    const std::int64_t channels = shape[shape.size() - 1 - after];
    const Value& value = graph_.values[constant];
    const std::int64_t count = elements(value.shape);
    if (!value.data || value.type != Type::f32 || graph_.values[product.output].type != Type::f32 ||
        (count != 1 && (count != channels || value.shape.size() <= after ||
                        value.shape[value.shape.size() - 1 - after] != channels))) {
      return {};
    }
    std::vector<float> floats = floats_of(value);
    floats.resize(channels, floats.front());
    return floats;
  }

  // In place of `old` if nothing else reads that.
  int replace(int old, Shape shape, const std::vector<float>& floats) {
    if (old < 0 || uses_[old] > 1) {
      if (old >= 0) {
        --uses_[old];
      }
      old = static_cast<int>(graph_.values.size());
      graph_.values.push_back({.name = "folded"});
      uses_.push_back(1);
      writers_.push_back(-1);
    }
    graph_.values[old].shape = std::move(shape);
    graph_.values[old].data = std::make_shared<const std::string>(
        reinterpret_cast<const char*>(floats.data()), floats.size() * sizeof(float));
    return old;
  }

  bool fold(Layer& product, const Affine& affine) {
    std::vector<int>& inputs = product.node.inputs;
    if ((!affine.scales.empty() && !graph_.values[inputs[1]].data) ||
        (product.has_bias && !graph_.values[inputs[2]].data)) {
      return false;
    }
    const std::size_t channels = std::max(affine.scales.size(), affine.shifts.size());
    std::vector<float> bias =
        product.has_bias ? floats_of(graph_.values[inputs[2]]) : std::vector<float>(channels);
    for (std::size_t channel = 0; channel < channels; ++channel) {
      const bool is_in_range =
          affine.scales.empty() || scale_in_range({&bias[channel], 1}, affine.scales[channel]);
      bias[channel] += affine.shifts.empty() ? 0 : affine.shifts[channel];
      if (!is_in_range || !std::isfinite(bias[channel])) {
        return false;
      }
    }
    if (!affine.scales.empty()) {
      const auto* matmul = std::get_if<MatMul>(&product.node.operation);
      std::vector<float> weights = floats_of(graph_.values[inputs[1]]);
      const std::size_t run = matmul != nullptr && !matmul->b_transposed ? 1 : weights.size() / channels;
      for (std::size_t first = 0; first < weights.size(); first += run) {
        if (!scale_in_range({&weights[first], run}, affine.scales[first / run % channels])) {
          return false;
        }
      }
      inputs[1] = replace(inputs[1], graph_.values[inputs[1]].shape, weights);
    }
    inputs.resize(3, -1);
    inputs[2] = replace(inputs[2], {std::ssize(bias)}, bias);
    product.has_bias = true;
    return true;
  }

  Graph& graph_;
  bool fuses_;
  std::vector<int> uses_;    // Of each value.
  std::vector<int> writers_; // For each value, its position in `layers_`, or -1.
  std::vector<std::optional<Layer>> layers_;
};

} // namespace

std::string with_inputs(const std::string& formula, const std::vector<std::string>& inputs) {
  return substituted(formula, [&](std::size_t input) { return inputs.at(input); });
}

std::vector<Layer> fuse(Graph& graph, bool fuses) {
  return Fuser(graph, fuses).run();
}

} // namespace ridgeline::graph
