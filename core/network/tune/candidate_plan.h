// One way to run a whole network: a layout assignment for each batch size, and a kernel for each piece of
// work on them.
#pragma once

#include "core/network/run/weights.h"
#include "core/network/tune/layer_kernel.h"
#include "core/network/tune/layout_assignment.h"

namespace ridgeline::network {

struct CandidatePlan {
  std::vector<LayoutAssignment> layout_assignments;
  std::map<std::string, std::shared_ptr<LayerKernel>> kernels; // By Option::key.

  [[nodiscard]] LayerKernel& kernel(const PlanStep& plan_step) const {
    return *kernels.at(plan_step.option->key());
  }
  bool operator==(const CandidatePlan&) const = default;
};

// The steps that do work, each of which is one step.
[[nodiscard]] std::vector<PlanStep> working_plan_steps(const Net& net,
                                                       const LayoutAssignment& layout_assignment);
// What a step is called in tables and on a timeline.
[[nodiscard]] std::string step_name(const Net& net, const PlanStep& plan_step);

// Builds the kernels that lack code. Gives the first fault, or nothing if all have code.
std::optional<std::string> build(const CandidatePlan& candidate_plan, const measure::DeviceInfo& device,
                                 double timeout_s, const std::stop_token& stop);

} // namespace ridgeline::network
