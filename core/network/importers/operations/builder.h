// A graph while a reader makes it. Values are positions, as in graph::Node. The functions of movement.h,
// arithmetic.h and layers.h add to it: each checks its operands, works out the result's shape, and computes
// the result at once where it can. So both formats meet graph.h's invariants through the same code.
#pragma once

#include "core/network/graph/transcript.h"

#include <fmt/format.h>

#include <deque>

namespace ridgeline::importers::models {

using graph::Shape;
using Integers = std::vector<std::int64_t>;

inline constexpr std::int64_t max_elements = INT32_MAX;
inline constexpr std::size_t max_rank = 16;

// How a value's elements are stored.
struct Encoding {
  Type type = Type::f32;
  std::optional<graph::Quantisation> quantisation;

  bool operator==(const Encoding&) const = default;
};

// Thrown for a valid use of an operator that the graph cannot express. The node becomes graph::Unsupported.
struct Declined {
  std::string reason;
};

// Whether no size is negative, and the rank and the number of elements are within the limits.
[[nodiscard]] bool is_sane(const Shape& shape);
// What values of a type of the file's are computed in.
[[nodiscard]] inline Type held_type(Type type) {
  return is_half(type) ? Type::f32 : type;
}
// For messages: "1x3x224x224", or "a scalar".
[[nodiscard]] std::string described(const Shape& shape);

class Builder {
public:
  // `advice` ends each message about a node. `stretched_batch` is the batch size, where the user has set one
  // on a file whose own is fixed at 1.
  Builder(std::string advice, std::optional<std::int64_t> stretched_batch, std::vector<bool> is_stretched);

  // References stay valid as the graph grows.
  [[nodiscard]] const graph::Value& operator[](int value) const { return values_.at(value); }
  [[nodiscard]] const Shape& shape(int value) const { return values_.at(value).shape; }
  [[nodiscard]] int rank(int value) const { return static_cast<int>(shape(value).size()); }
  [[nodiscard]] bool is_constant(int value) const { return values_.at(value).data != nullptr; }
  [[nodiscard]] Encoding encoding(int value) const;
  // Null for an input or a constant.
  [[nodiscard]] const graph::Node* writer(int value) const;

  // Names the file's node that the next nodes and messages belong to.
  void enter(std::string name, std::string op);
  // That node, for the transcript. A function that slices or squeezes notes here how it was asked to.
  [[nodiscard]] graph::Transcript::Step& step() { return step_; }
  [[nodiscard]] const graph::Transcript::Step& step() const { return step_; }
  [[noreturn]] void fail(const std::string& problem) const;
  template <typename... Arguments>
  void require(bool holds, fmt::format_string<Arguments...> problem, Arguments&&... arguments) const {
    if (!holds) {
      fail(fmt::format(problem, std::forward<Arguments>(arguments)...));
    }
  }
  void require_sane(const Shape& shape) const;
  // An axis among `rank`, which may count from the end.
  [[nodiscard]] int axis(std::int64_t given, int rank) const;
  // Likewise, a place along an axis.
  [[nodiscard]] std::int64_t index(std::int64_t given, std::int64_t size) const;

  [[nodiscard]] std::optional<std::int64_t> stretched_batch() const { return stretched_batch_; }

  int add_input(graph::Value value);
  // A constant from the file.
  int add_weights(graph::Value value);
  // Zeroed room for a computed constant. A small file can ask for any amount, so the total has a limit.
  [[nodiscard]] std::string allocate(const Shape& shape, Type type);
  int add_constant(Shape shape, Encoding encoding, std::shared_ptr<const std::string> data);
  int add_constant(Shape shape, Encoding encoding, std::string data);
  // Gives the node's output.
  int add_node(graph::Operation operation, std::vector<int> inputs, Shape shape, Encoding encoding = {});
  void add_unsupported_without_output(std::string reason, std::vector<int> inputs);
  // Keeps what computes `value`, though its reader is left out.
  void keep(int value) { kept_.push_back(value); }
  void add_output(int value, std::string name);

  // Without the nodes and values that nothing needs.
  [[nodiscard]] graph::Graph finish() &&;

private:
  int add(graph::Value value);

  std::string advice_;
  std::optional<std::int64_t> stretched_batch_;
  graph::Transcript::Step step_;
  std::deque<graph::Value> values_;
  std::map<int, std::size_t> writers_;
  graph::Graph graph_; // Its values are in `values_` until the end.
  std::vector<int> kept_;
  std::int64_t spare_bytes_ = std::int64_t{2} << 30;
};

} // namespace ridgeline::importers::models
