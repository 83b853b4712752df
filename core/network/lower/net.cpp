#include "core/network/lower/net.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/network/importers/models.h"
#include "core/network/lower/batching.h"
#include "core/network/lower/lowering.h"

#include <fmt/format.h>

#include <set>

namespace ridgeline::network {
namespace {

// For each operator and reason, the nodes.
using Refusals = std::map<std::string, std::vector<std::string>>;

void add_layer(Net& net, const graph::Layer& layer, Refusals& refusals) {
  const graph::Node& node = layer.node;
  const auto options = [&]<typename Operation>(const Operation& operation) -> Options {
    if constexpr (std::is_same_v<Operation, graph::Unsupported>) {
      throw InputError(operation.reason);
    } else {
      return options_of(operation, {net, layer});
    }
  };
  try {
    // TFLite joins the names of all that it has fused.
    net.layers.push_back(
        {node.name.substr(0, node.name.find(';', 1)), node.op, std::visit(options, node.operation)});
  } catch (const InputError& error) {
    // A node with several outputs stands in the graph once for each.
    std::vector<std::string>& nodes = refusals[std::string(trim(node.op + " " + error.what()))];
    if (nodes.empty() || nodes.back() != node.name) {
      nodes.push_back(node.name);
    }
  }
}

std::string describe(const Refusals& refusals) {
  std::vector<std::string> parts;
  for (const auto& [what, nodes] : refusals) {
    parts.push_back(nodes.size() == 1
                        ? fmt::format("{} (node '{}')", what, nodes[0])
                        : fmt::format("{} ({} nodes, from '{}')", what, nodes.size(), nodes[0]));
  }
  return parts.empty() ? "" : "these operators are not supported: " + join(parts, "; ");
}

// An output needs bytes of its own. One that may be just another name for an input, a constant or an earlier
// output becomes a copy of that.
void separate_outputs(Net& net) {
  std::map<int, int> sources;
  std::set<int> written;
  for (const Layer& layer : net.layers) {
    const Option& option = layer.options.front();
    const int input = option.inputs.front().value;
    if (option.kind == Option::Kind::alias) {
      sources[option.output.value] = sources.contains(input) ? sources[input] : input;
    } else {
      written.insert(option.output.value);
    }
  }
  for (int& output : net.graph.outputs) {
    if (written.erase(sources.contains(output) ? sources[output] : output) == 0) {
      graph::Value copy = net.graph.values[output];
      copy.data = nullptr;
      const Option option{.kind = Option::Kind::concat,
                          .title = "Copy",
                          .numbers = {1, 1, copy.bytes()},
                          .inputs = {{output}},
                          .output = {static_cast<int>(net.graph.values.size())}};
      net.layers.push_back({copy.name, option.title, {option}});
      net.graph.values.push_back(std::move(copy));
      output = option.output.value;
    }
  }
}

} // namespace

std::string Option::key() const {
  return kind == Kind::task ? task
                            : fmt::format("move {}: {}", static_cast<int>(kind), fmt::join(numbers, " "));
}

const Option& Net::transform(const Use& from, Layout to) const {
  const auto [entry, is_new] = transforms_.try_emplace({from, to});
  const graph::Value& value = graph.values[from.value];
  if (is_new && are_alike(from.layout, to, value.shape, block)) {
    entry->second = {.kind = Option::Kind::alias, .inputs = {from}, .output = {from.value, to}};
  } else if (is_new) {
    const Indices indices(value.shape, from.layout == Layout::blocked || to == Layout::blocked ? block : 1);
    entry->second = make_task(graph, fmt::format("Y{} = X{}", indices.of(to), indices.of(from.layout)),
                              indices.extents(), {{"X", from}}, {from.value, to});
    entry->second.title =
        fmt::format("{} to {} {} {}", layout_name(from.layout, block), layout_name(to, block),
                    fmt::join(value.shape, "×"), to_string(value.type));
  }
  return entry->second;
}

std::int64_t Net::weights_bytes() const {
  std::int64_t bytes = 0;
  for (const Layer& layer : layers) {
    for (const Use& use : layer.options.front().inputs) {
      bytes += graph.values[use.value].data ? graph.values[use.value].bytes() : 0;
    }
  }
  return bytes;
}

double Network::flops() const {
  double sum = 0;
  for (const Net& net : nets) {
    for (const Layer& layer : net.layers) {
      sum += layer.options.front().flops;
    }
  }
  return sum;
}

Network lower(const Model& model, std::vector<graph::Graph> graphs, const Target& target) {
  Network network{.model = model};
  for (graph::Graph& graph : graphs) {
    Net& net = network.nets.emplace_back();
    net.batch = model.batches.empty() ? 1 : model.batches[network.nets.size() - 1];
    net.block = target.gpu ? 1 : target.vector_bytes() / 4;
    const std::vector<graph::Layer> layers = graph::fuse(graph, model.fuses);
    net.graph = std::move(graph);
    net.graph.nodes.clear();
    Refusals refusals;
    for (const graph::Layer& layer : layers) {
      add_layer(net, layer, refusals);
    }
    separate_outputs(net);
    network.unsupported = refusals.empty() ? network.unsupported : describe(refusals);
  }
  return network;
}

Network load(const Model& model, const Target& target) {
  std::vector<graph::Graph> graphs;
  for (const std::int64_t batch : model.batches.empty() ? std::vector<std::int64_t>{1} : model.batches) {
    graphs.push_back(importers::read_network(model.path, model.shapes, batch));
  }
  std::vector<bool> is_batched;
  if (model.batches.empty()) {
    check_stretching(model, graphs.front());
  } else {
    is_batched = batched_inputs(model, graphs);
  }
  Network network = lower(model, std::move(graphs), target);
  network.is_batched = std::move(is_batched);
  return network;
}

} // namespace ridgeline::network
