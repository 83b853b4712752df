#include "core/network/batching.h"

#include "core/base/error.h"
#include "core/formats/models/models.h"
#include "core/graph/batch_proof.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace ridgeline::network {
namespace {

// Neither is 1, at which the readers leave out steps that do nothing.
constexpr std::int64_t few = 2;
constexpr std::int64_t more = 3;

// A model can compute with its batch size, as in min(batch, 8), so it is also read at this one.
constexpr std::int64_t many = 67;

bool is_whole(const graph::Graph& graph) {
  return std::ranges::none_of(graph.nodes, [](const graph::Node& node) {
    return std::holds_alternative<graph::Unsupported>(node.operation);
  });
}

// Holds each batch size's graph to the first one's proof. Throws InputError.
class Proofs {
public:
  Proofs(const Model& model, std::vector<bool> batched, std::string advice)
      : path_(model.path.string()), batched_(std::move(batched)), advice_(std::move(advice)) {}

  void add(const graph::Graph& graph, std::int64_t batch) try {
    // It cannot run, and its layers are only tuned.
    if (!is_whole(graph)) {
      return;
    }
    const std::vector<graph::SampleStep> steps = prove_samples_apart(graph, batch, batched_);
    first_ = first_.empty() ? steps : first_;
    if (const auto [one, other] = std::ranges::mismatch(first_, steps);
        one != first_.end() || other != steps.end()) {
      throw InputError((one != first_.end() ? one : other)->node + " depends on the size of the batch");
    }
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}; {}", path_, error.what(), advice_));
  }

private:
  std::string path_;
  std::vector<bool> batched_;
  std::string advice_;
  std::vector<graph::SampleStep> first_;
};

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
  Proofs proofs(model, batched, "give --shape a number in place of '?'");
  proofs.add(small, few);
  proofs.add(large, more);
  std::set<std::int64_t> sizes(model.batches.begin(), model.batches.end());
  const auto largest = std::ranges::max(large.values, {}, [](const graph::Value& value) {
    return value.data ? 0 : graph::elements(value.shape);
  });
  sizes.insert(std::min(many, INT32_MAX / graph::elements(largest.shape) * more));
  for (const std::int64_t batch : sizes) {
    if (batch > more) {
      proofs.add(formats::read_network(model.path, model.shapes, batch), batch);
    }
  }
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
  if (batch > 0) {
    Proofs proofs(model, graph.is_stretched,
                  "the file's batch is fixed at 1, so export it with a dynamic batch");
    proofs.add(graph, batch);
    const std::int64_t other = batch == few ? more : few;
    proofs.add(formats::read_network(model.path, shapes, other), other);
  }
}

} // namespace ridgeline::network
