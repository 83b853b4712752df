#include "core/network/lower/batching.h"

#include "core/base/error.h"
#include "core/network/graph/batch_proof.h"
#include "core/network/graph/size_proof.h"
#include "core/network/importers/models.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::network {
namespace {

using graph::large_batch;
using graph::small_batch;

bool is_unsupported(const graph::Node& node) {
  return std::holds_alternative<graph::Unsupported>(node.operation);
}

bool is_whole(const graph::Graph& graph) {
  return std::ranges::none_of(graph.nodes, is_unsupported);
}

struct Reading {
  graph::Transcript transcript;
  graph::Graph graph;

  Reading(const Model& model, const graph::Shapes& shapes, std::int64_t batch)
      : graph(importers::read_network(model.path, shapes, batch, &transcript)) {}
};

void require_same(const std::vector<graph::SampleStep>& steps, const std::vector<graph::SampleStep>& others) {
  if (const auto [one, other] = std::ranges::mismatch(steps, others);
      one != steps.end() || other != others.end()) {
    throw InputError((one != steps.end() ? one : other)->node + " depends on the size of the batch");
  }
}

// Adds the file and the way out to the error of a proof.
template <typename Proof>
void advising(const Model& model, std::string_view advice, Proof proof) try {
  proof();
} catch (const InputError& error) {
  throw InputError(fmt::format("{}: {}; {}", model.path.string(), error.what(), advice));
}

// Proves that the samples are independent at every batch size, and holds the graphs that will run, which have
// these `batches`, to that proof. Throws InputError.
void prove(const Model& model, const Reading& small, const Reading& large, const std::vector<bool>& batched,
           const std::vector<graph::Graph>& graphs, const std::vector<std::int64_t>& batches) {
  // It cannot run, and its layers are only tuned.
  if (!std::ranges::all_of(graphs, is_whole)) {
    return;
  }
  for (const Reading* reading : {&small, &large}) {
    if (const auto node = std::ranges::find_if(reading->graph.nodes, is_unsupported);
        node != reading->graph.nodes.end()) {
      throw InputError(
          fmt::format("node '{}' ({}) is not supported at every batch size", node->name, node->op));
    }
  }
  const std::vector<graph::SampleStep> steps = prove_samples_apart(small.graph, small_batch, batched);
  require_same(steps, prove_samples_apart(large.graph, large_batch, batched));
  prove_sizes_alike(small.transcript, large.transcript, !model.batches.empty());
  for (std::size_t i = 0; i < graphs.size(); ++i) {
    if (batches[i] > 1) {
      require_same(steps, prove_samples_apart(graphs[i], batches[i], batched));
    }
  }
}

bool starts_with_batch(graph::Shape small, const graph::Shape& large) {
  return !small.empty() && std::exchange(small.front(), large_batch) == small_batch && small == large;
}

} // namespace

std::vector<bool> batched_inputs(const Model& model, const std::vector<graph::Graph>& graphs) {
  const Reading first(model, model.shapes, small_batch);
  const Reading second(model, model.shapes, large_batch);
  const graph::Graph& small = first.graph;
  const graph::Graph& large = second.graph;
  const auto refuse = [&](const std::string& cause) {
    throw InputError(
        fmt::format("{}: {}; give --shape a number in place of '?'", model.path.string(), cause));
  };
  const auto refuse_shape = [&](const char* role, const graph::Value& value) {
    refuse(
        fmt::format("with a batch of {}, the {} '{}' has the shape {}, which does not start with the batch "
                    "or has it twice",
                    large_batch, role, value.name, graph::to_string(value.shape)));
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
  advising(model, "give --shape a number in place of '?'",
           [&] { prove(model, first, second, batched, graphs, model.batches); });
  return batched;
}

void check_stretching(const Model& model, const graph::Graph& graph) {
  graph::Shapes shapes = model.shapes;
  std::int64_t batch = 0;
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    if (graph.is_stretched[i]) {
      batch = std::exchange(shapes.at(graph.values[graph.inputs[i]].name).front(), graph::batch_size);
    }
  }
  if (batch == 0 || !is_whole(graph)) {
    return;
  }
  const char* advice = "the file's batch is fixed at 1, so export it with a dynamic batch";
  // First, since a model that mixes its samples may not even be readable at another size.
  advising(model, advice, [&] { static_cast<void>(prove_samples_apart(graph, batch, graph.is_stretched)); });
  const Reading small(model, shapes, small_batch);
  const Reading large(model, shapes, large_batch);
  advising(model, advice, [&] { prove(model, small, large, graph.is_stretched, {graph}, {batch}); });
}

} // namespace ridgeline::network
