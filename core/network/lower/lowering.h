// How each of the graph's operations becomes options. All throw InputError for what no task can state.
#pragma once

#include "core/network/graph/fuse.h"
#include "core/network/lower/net.h"

namespace ridgeline::network {

using Options = std::vector<Option>;
using Words = std::vector<std::string>;
using Tensors = std::map<std::string, Use>; // A task's inputs, by their names in it.

// One layer, on its way to being options.
struct Lowering {
  Net& net;
  const graph::Layer& layer;

  [[nodiscard]] int id(std::size_t input) const { return layer.node.inputs[input]; }
  // Copies, since a new constant moves the graph's values.
  [[nodiscard]] graph::Value input(std::size_t position) const { return net.graph.values[id(position)]; }
  [[nodiscard]] graph::Value output() const { return net.graph.values[layer.node.output]; }
  // Those that suit the output and the first input.
  [[nodiscard]] std::vector<Layout> layouts() const;
  [[nodiscard]] std::int64_t block_of(Layout layout) const {
    return layout == Layout::blocked ? net.block : 1;
  }
  // Adds a constant to the graph.
  [[nodiscard]] Use constant(Type type, const std::vector<double>& elements) const;
  // An operator's words, or an expression and its words, with `dtype` and `const` left out.
  [[nodiscard]] Option task(const Words& words, const Tensors& tensors, Layout layout = Layout::plain) const;
  [[nodiscard]] Option formula(const std::string& expression, const Words& words, const Tensors& tensors,
                               Layout layout = Layout::plain) const;
  // A number that an expression reads as the output's real type.
  [[nodiscard]] std::string real_text(double number) const;
};

[[nodiscard]] Option make_task(const graph::Graph& graph, const std::optional<std::string>& expression,
                               Words words, const Tensors& tensors, const Use& output);

// "(text + addend)", or just the text.
[[nodiscard]] std::string offset_text(const std::string& text, std::int64_t addend);
// The sizes of the axes before `axis`, of that one, and of those after it, each multiplied.
[[nodiscard]] std::array<std::int64_t, 3> around(const graph::Shape& shape, int axis);

[[nodiscard]] Options options_of(const graph::Conv& conv, const Lowering& at);
[[nodiscard]] Options options_of(const graph::Pool& pool, const Lowering& at);
[[nodiscard]] Options options_of(const graph::MatMul& matmul, const Lowering& at);
[[nodiscard]] Options options_of(const graph::Map& map, const Lowering& at);
[[nodiscard]] Options options_of(const graph::Reduce& reduce, const Lowering& at);
[[nodiscard]] Options options_of(const graph::Softmax& softmax, const Lowering& at);
[[nodiscard]] Options options_of(const graph::LayerNorm& norm, const Lowering& at);
[[nodiscard]] Options options_of(const graph::Lrn& lrn, const Lowering& at);
[[nodiscard]] Options options_of(const graph::Reshape& reshape, const Lowering& at);
[[nodiscard]] Options options_of(const graph::Transpose& transpose, const Lowering& at);
[[nodiscard]] Options options_of(const graph::Concat& concat, const Lowering& at);
[[nodiscard]] Options options_of(const graph::Slice& slice, const Lowering& at);
[[nodiscard]] Options options_of(const graph::Gather& gather, const Lowering& at);
[[nodiscard]] Options options_of(const graph::Convert& convert, const Lowering& at);

} // namespace ridgeline::network
