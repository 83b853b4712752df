// What a Map computes, as far as a product before it can take that over. It is read from the tree that the
// compiler's parser makes of the formula, so the way that the formula is spelt does not matter.
#pragma once

#include "core/network/graph/graph.h"

#include <optional>

namespace ridgeline::graph {

// activation(x), or x * scale + shift.
struct MapForm {
  std::string activation;           // As the key `act` takes it; empty for the other form.
  std::optional<std::size_t> scale; // Positions among the node's inputs. It has one of these at least.
  std::optional<std::size_t> shift;
};

// x is the node's input at `position`.
[[nodiscard]] std::optional<MapForm> form_of(const Node& map, std::size_t position);

} // namespace ridgeline::graph
