#include "core/network/importers/operations/builder.h"

#include "core/base/error.h"
#include "core/network/graph/idioms.h"

#include <algorithm>

namespace ridgeline::importers::models {
namespace {

// Weights may be widened from a byte to four, and then transposed.
constexpr std::int64_t bytes_per_weight_byte = 8;

void drop_unused(graph::Graph& graph, const std::vector<int>& kept) {
  std::vector<bool> needed(graph.values.size());
  const auto need = [&](const std::vector<int>& values) {
    for (const int value : values) {
      needed[value] = true;
    }
  };
  const auto is_dead = [&](const graph::Node& node) { return node.output >= 0 && !needed[node.output]; };
  need(kept);
  need(graph.inputs);
  need(graph.outputs);
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (!is_dead(*node)) {
      need(node->inputs);
    }
  }
  std::erase_if(graph.nodes, is_dead);

  std::vector<graph::Value> values;
  std::vector<int> moved_to(graph.values.size());
  for (std::size_t value = 0; value < needed.size(); ++value) {
    if (needed[value]) {
      moved_to[value] = static_cast<int>(values.size());
      values.push_back(std::move(graph.values[value]));
    }
  }
  graph.values = std::move(values);
  const auto renumber = [&](int& value) { value = value < 0 ? value : moved_to[value]; };
  std::ranges::for_each(graph.inputs, renumber);
  std::ranges::for_each(graph.outputs, renumber);
  for (graph::Node& node : graph.nodes) {
    std::ranges::for_each(node.inputs, renumber);
    renumber(node.output);
  }
}

} // namespace

bool is_sane(const Shape& shape) {
  std::int64_t count = 1;
  for (const std::int64_t size : shape) {
    if (size < 0 || size > max_elements / count) {
      return false;
    }
    count *= std::max<std::int64_t>(size, 1);
  }
  return shape.size() <= max_rank;
}

std::string described(const Shape& shape) {
  return shape.empty()             ? "a scalar"
         : shape.size() > max_rank ? fmt::format("one with {} axes", shape.size())
                                   : graph::to_string(shape);
}

Builder::Builder(std::string advice, std::optional<std::int64_t> stretched_batch,
                 std::vector<bool> is_stretched)
    : advice_(std::move(advice)), stretched_batch_(stretched_batch),
      graph_{.is_stretched = std::move(is_stretched)} {}

Encoding Builder::encoding(int value) const {
  return {values_.at(value).type, values_.at(value).quantisation};
}

const graph::Node* Builder::writer(int value) const {
  const auto found = writers_.find(value);
  return found == writers_.end() ? nullptr : &graph_.nodes[found->second];
}

void Builder::enter(std::string name, std::string op) {
  step_ = {.name = std::move(name), .op = std::move(op)};
}

void Builder::fail(const std::string& problem) const {
  throw InputError(fmt::format("node '{}' ({}): {}{}", step_.name, step_.op, problem, advice_));
}

void Builder::require_sane(const Shape& shape) const {
  require(is_sane(shape), "a shape of {} is out of range: a tensor has at most {} axes and {} elements",
          described(shape), max_rank, max_elements);
}

int Builder::axis(std::int64_t given, int rank) const {
  require(given >= -rank && given < rank, "there is no axis {} among {}", given, rank);
  return static_cast<int>(given < 0 ? given + rank : given);
}

std::int64_t Builder::index(std::int64_t given, std::int64_t size) const {
  require(given >= -size && given < size, "index {} is outside an axis of {}", given, size);
  return given < 0 ? given + size : given;
}

int Builder::add(graph::Value value) {
  values_.push_back(std::move(value));
  return static_cast<int>(values_.size()) - 1;
}

int Builder::add_input(graph::Value value) {
  return graph_.inputs.emplace_back(add(std::move(value)));
}

int Builder::add_weights(graph::Value value) {
  spare_bytes_ += bytes_per_weight_byte * value.bytes();
  graph_.file_weights.emplace_back(value.data);
  return add(std::move(value));
}

std::string Builder::allocate(const Shape& shape, Type type) {
  require_sane(shape);
  const std::int64_t bytes = graph::elements(shape) * size_of(type);
  require(bytes <= spare_bytes_, "its constant of {} would take far more memory than the file's weights",
          described(shape));
  spare_bytes_ -= bytes;
  return std::string(bytes, '\0');
}

int Builder::add_constant(Shape shape, Encoding encoding, std::shared_ptr<const std::string> data) {
  return add(
      {step_.name, std::move(shape), encoding.type, std::move(encoding.quantisation), std::move(data)});
}

int Builder::add_constant(Shape shape, Encoding encoding, std::string data) {
  return add_constant(std::move(shape), std::move(encoding),
                      std::make_shared<const std::string>(std::move(data)));
}

int Builder::add_node(graph::Operation operation, std::vector<int> inputs, Shape shape, Encoding encoding) {
  require_sane(shape);
  if (graph::elements(shape) == 0) {
    return add_constant(std::move(shape), std::move(encoding), std::string());
  }
  if (!std::holds_alternative<graph::Unsupported>(operation)) {
    for (const int input : inputs) {
      require(graph::elements(this->shape(input)) > 0, "its input '{}' is empty", values_[input].name);
    }
  }
  const int output = add({step_.name, std::move(shape), encoding.type, std::move(encoding.quantisation)});
  writers_[output] = graph_.nodes.size();
  graph_.nodes.push_back({step_.name, step_.op, std::move(operation), std::move(inputs), output});
  return output;
}

void Builder::add_unsupported_without_output(std::string reason, std::vector<int> inputs) {
  graph_.nodes.push_back({step_.name, step_.op, graph::Unsupported{std::move(reason)}, std::move(inputs)});
}

void Builder::add_output(int value, std::string name) {
  require(graph::elements(shape(value)) > 0, "it has no elements");
  if (writer(value) == nullptr || std::ranges::count(graph_.outputs, value) > 0) {
    value = add_node(graph::Reshape{}, {value}, shape(value), encoding(value));
  }
  values_[value].name = std::move(name);
  graph_.outputs.push_back(value);
}

graph::Graph Builder::finish() && {
  graph_.values.assign(std::move_iterator(values_.begin()), std::move_iterator(values_.end()));
  graph::recognise_idioms(graph_);
  drop_unused(graph_, kept_);
  return std::move(graph_);
}

} // namespace ridgeline::importers::models
