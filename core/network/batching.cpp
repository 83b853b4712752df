#include "core/network/batching.h"

#include "core/base/error.h"
#include "core/formats/models/models.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::network {
namespace {

// Neither is 1, at which the readers leave out steps that do nothing.
constexpr std::int64_t few = 2;
constexpr std::int64_t more = 3;

// How many of its input's elements go into each of the output's.
std::int64_t reach_of(const graph::Graph& graph, const graph::Node& node) {
  if (node.inputs.empty() || node.output < 0) {
    return 1;
  }
  const graph::Shape& x = graph.values[node.inputs.front()].shape;
  if (const auto* softmax = std::get_if<graph::Softmax>(&node.operation)) {
    return x[softmax->axis];
  }
  if (std::holds_alternative<graph::Reduce>(node.operation)) {
    return graph::elements(x) / graph::elements(graph.values[node.output].shape);
  }
  return std::holds_alternative<graph::MatMul>(node.operation) ||
                 std::holds_alternative<graph::LayerNorm>(node.operation)
             ? x.back()
             : 1;
}

bool starts_with_batch(graph::Shape small, const graph::Shape& large) {
  return !small.empty() && std::exchange(small.front(), more) == few && small == large;
}

} // namespace

std::vector<bool> batched_inputs(const Model& model) {
  const graph::Graph small = formats::read_network(model.path, model.shapes, few);
  const graph::Graph large = formats::read_network(model.path, model.shapes, more);
  const auto refuse = [&](const std::string& cause) {
    throw InputError(
        fmt::format("{}: {}; give --shape a number in place of '?'", model.path.string(), cause));
  };
  const auto refuse_shape = [&](const char* role, const graph::Value& value) {
    refuse(
        fmt::format("with a batch of {}, the {} '{}' has the shape {}, which does not start with the batch "
                    "or has it twice",
                    more, role, value.name, graph::to_string(value.shape)));
  };
  std::vector<bool> batched;
  for (std::size_t i = 0; i < large.inputs.size(); ++i) {
    const graph::Shape& before = small.values[small.inputs[i]].shape;
    const graph::Value& input = large.values[large.inputs[i]];
    if (batched.emplace_back(before != input.shape) && !starts_with_batch(before, input.shape)) {
      refuse_shape("input", input);
    }
  }
  for (std::size_t i = 0; i < std::min(small.outputs.size(), large.outputs.size()); ++i) {
    if (const graph::Value& output = large.values[large.outputs[i]];
        !starts_with_batch(small.values[small.outputs[i]].shape, output.shape)) {
      refuse_shape("output", output);
    }
  }
  std::map<std::string, std::vector<std::int64_t>> reaches; // By the name of the file's node.
  for (const graph::Node& node : small.nodes) {
    reaches[node.name].push_back(reach_of(small, node));
  }
  for (const graph::Node& node : large.nodes) {
    if (const std::int64_t reach = reach_of(large, node);
        reach > 1 && std::ranges::count(reaches[node.name], reach) == 0) {
      refuse(fmt::format("node '{}' ({}) works across the batch", node.name, node.op));
    }
  }
  return batched;
}

} // namespace ridgeline::network
