// Picks an option for each layer, so that the layers and the changes of layout between them cost least.
// docs/networks.md gives the method.
#pragma once

#include "core/network/lower/net.h"

#include <functional>

namespace ridgeline::network {

// For each layer, a position among its options.
using Route = std::vector<std::size_t>;

struct Leg {
  const Option* option = nullptr;
  std::size_t layer = 0; // That it is, or that it prepares an input for; past the last for an output.
  bool is_transform = false;
};

using Cost = std::function<double(const Leg&)>;

// The layers in order, with a transform before the first that needs a value in another layout than its own.
// They point into `net`.
[[nodiscard]] std::vector<Leg> legs_of(const Net& net, const Route& route);

[[nodiscard]] Route cheapest_route(const Net& net, const Cost& cost);
// Every layer that can run in this layout does, and there are as few transforms as may be.
[[nodiscard]] Route uniform_route(const Net& net, Layout layout);

} // namespace ridgeline::network
