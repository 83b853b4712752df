// Turns a graph's nodes into layers, each of which one kernel computes.
#pragma once

#include "core/network/graph/graph.h"

namespace ridgeline::graph {

// A node with those that were folded into it. A convolution's or product's inputs are X, W, and then the bias
// and the residual if it has them.
struct Layer {
  Node node; // Its `op` lists them all: "Conv+Add+Relu".
  bool has_bias = false;
  bool has_residual = false;
  std::string activation = "none"; // As the key `act` takes it.
};

// Batch norms and other constant scales and shifts are folded into the weights before them, which changes the
// graph's constants, and reshapes and transposes in a row become one. With `fuses`, residual adds and
// activations join the layer before them, and elementwise nodes in a row become one.
[[nodiscard]] std::vector<Layer> fuse(Graph& graph, bool fuses);

// A Map's formula with these texts for $0, $1 and so on.
[[nodiscard]] std::string with_inputs(const std::string& formula, const std::vector<std::string>& inputs);

} // namespace ridgeline::graph
