#include "core/network/tune/candidate_plan.h"

#include "core/base/text.h"

#include <fmt/core.h>

namespace ridgeline::network {

std::vector<PlanStep> working_plan_steps(const Net& net, const LayoutAssignment& layout_assignment) {
  std::vector<PlanStep> plan_steps = plan_steps_of(net, layout_assignment);
  std::erase_if(plan_steps,
                [](const PlanStep& plan_step) { return plan_step.option->kind == Option::Kind::alias; });
  return plan_steps;
}

std::string step_name(const Net& net, const PlanStep& plan_step) {
  const Use& output = plan_step.option->output;
  const std::string& value = net.graph.values[output.value].name;
  return plan_step.is_transform
             ? value.substr(0, value.find(';', 1)) + " to " + layout_name(output.layout, net.block)
             : net.layers[plan_step.layer].name;
}

std::optional<std::string> build(const CandidatePlan& candidate_plan, const measure::DeviceInfo& device,
                                 double timeout_s, const std::stop_token& stop) {
  std::vector<LayerKernel*> wanted;
  for (const auto& [key, kernel] : candidate_plan.kernels) {
    if (!kernel->code && kernel->fault.empty()) {
      wanted.push_back(kernel.get());
    }
  }
  build_kernels(wanted, device, {.build_timeout_s = timeout_s}, stop, Checking::no);
  for (const auto& [key, kernel] : candidate_plan.kernels) {
    if (!kernel->code) {
      return fmt::format("{} cannot be built: {}", kernel->option->title,
                         kernel->fault.empty() ? "it was stopped" : kernel->fault);
    }
  }
  return std::nullopt;
}

} // namespace ridgeline::network
