#include "core/network/tune/candidate_plan.h"

#include "core/base/text.h"

#include <fmt/core.h>

namespace ridgeline::network {

std::vector<Leg> working_legs(const Net& net, const Route& route) {
  std::vector<Leg> legs = legs_of(net, route);
  std::erase_if(legs, [](const Leg& leg) { return leg.option->kind == Option::Kind::alias; });
  return legs;
}

std::string step_name(const Net& net, const Leg& leg) {
  const Use& output = leg.option->output;
  const std::string& value = net.graph.values[output.value].name;
  return leg.is_transform
             ? value.substr(0, value.find(';', 1)) + " to " + layout_name(output.layout, net.block)
             : net.layers[leg.layer].name;
}

std::optional<std::string> build(const Lineup& lineup, const measure::DeviceInfo& device, double timeout_s,
                                 const std::stop_token& stop) {
  std::vector<Kernel*> wanted;
  for (const auto& [key, kernel] : lineup.kernels) {
    if (!kernel->code && kernel->fault.empty()) {
      wanted.push_back(kernel.get());
    }
  }
  build_kernels(wanted, device, {.build_timeout_s = timeout_s}, stop, Checking::no);
  for (const auto& [key, kernel] : lineup.kernels) {
    if (!kernel->code) {
      return fmt::format("{} cannot be built: {}", kernel->option->title,
                         kernel->fault.empty() ? "it was stopped" : kernel->fault);
    }
  }
  return std::nullopt;
}

} // namespace ridgeline::network
