// One way to run a whole network: a route for each batch size, and a kernel for each piece of work on them.
#pragma once

#include "core/network/tune/layer_kernel.h"
#include "core/network/tune/layout_assignment.h"
#include "core/network/run/weights.h"

namespace ridgeline::network {

struct Lineup {
  std::vector<Route> routes;
  std::map<std::string, std::shared_ptr<Kernel>> kernels; // By Option::key.

  [[nodiscard]] Kernel& kernel(const Leg& leg) const { return *kernels.at(leg.option->key()); }
  bool operator==(const Lineup&) const = default;
};

// The legs that do work, each of which is one step.
[[nodiscard]] std::vector<Leg> working_legs(const Net& net, const Route& route);
// What a step is called in tables and on a timeline.
[[nodiscard]] std::string step_name(const Net& net, const Leg& leg);

// Builds the kernels that lack code. Gives the first fault, or nothing if all have code.
std::optional<std::string> build(const Lineup& lineup, const measure::DeviceInfo& device, double timeout_s,
                                 const std::stop_token& stop);

} // namespace ridgeline::network
