// Picks an option for each layer, so that the layers and the changes of layout between them cost least.
// docs/networks.md gives the method.
#pragma once

#include "core/network/lower/net.h"

#include <functional>

namespace ridgeline::network {

// For each layer, a position among its options.
using LayoutAssignment = std::vector<std::size_t>;

struct PlanStep {
  const Option* option = nullptr;
  std::size_t layer = 0; // That it is, or that it prepares an input for; past the last for an output.
  bool is_transform = false;
};

using Cost = std::function<double(const PlanStep&)>;

// The layers in order, with a transform before the first that needs a value in another layout than its own.
// They point into `net`.
[[nodiscard]] std::vector<PlanStep> plan_steps_of(const Net& net, const LayoutAssignment& layout_assignment);

[[nodiscard]] LayoutAssignment cheapest_layout_assignment(const Net& net, const Cost& cost);
// Every layer that can run in this layout does, and there are as few transforms as may be.
[[nodiscard]] LayoutAssignment uniform_layout_assignment(const Net& net, Layout layout);

} // namespace ridgeline::network
