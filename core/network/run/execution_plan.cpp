#include "core/network/run/execution_plan.h"

#include "core/base/text.h"
#include "core/network/lower/vendors.h"

namespace ridgeline::network {
namespace {

Frame frame_of(const Network& network, const measure::DeviceInfo& device) {
  const graph::Graph& graph = network.nets.front().graph;
  const auto port = [&](int id, bool is_batched) {
    const graph::Value& value = graph.values[id];
    // Callers pass truth values as bytes.
    Port result{value.name, value.type == Type::boolean ? Type::u8 : value.type, value.shape, is_batched};
    result.shape = result.shape_for(1);
    return result;
  };
  Frame frame{.driver = device.target.gpu ? to_string(device.target.gpu->api) : "cpu",
              .threads = device.target.threads,
              .device_model = device.model,
              .device_index = static_cast<int>(parse_integer(split(device.name, ':').back()).value_or(0))};
  for (const int input : graph.inputs) {
    frame.inputs.push_back(
        port(input, !network.is_batched.empty() && network.is_batched[frame.inputs.size()]));
  }
  for (const int output : graph.outputs) {
    frame.outputs.push_back(port(output, !network.model.batches.empty()));
  }
  return frame;
}

class PlanMaker {
public:
  PlanMaker(const CandidatePlan& candidate_plan, ExecutionPlan& plan)
      : candidate_plan_(candidate_plan), plan_(plan) {}

  void add(const Net& net, const LayoutAssignment& layout_assignment) {
    ExecutionPlan::Sequence& sequence =
        plan_.sequences.emplace_back(ExecutionPlan::Sequence{.batch = net.batch});
    std::map<Use, int> tensors;
    const auto tensor_of = [&](const Use& use) {
      const auto [entry, is_new] = tensors.try_emplace(use, sequence.tensors.size());
      if (const graph::Value& value = net.graph.values[use.value]; is_new) {
        sequence.tensors.push_back({value.bytes(), use.layout == Layout::plain ? value.data : nullptr});
      }
      return entry->second;
    };
    for (const int input : net.graph.inputs) {
      sequence.inputs.push_back(tensor_of({input}));
    }
    for (const PlanStep& plan_step : plan_steps_of(net, layout_assignment)) {
      ExecutionPlan::Step& step = sequence.steps.emplace_back(work_of(plan_step));
      step.name = step_name(net, plan_step);
      std::ranges::transform(plan_step.option->inputs, std::back_inserter(step.inputs), tensor_of);
      step.output = tensor_of(plan_step.option->output);
    }
    for (const int output : net.graph.outputs) {
      sequence.outputs.push_back(tensor_of({output}));
    }
  }

private:
  ExecutionPlan::Step work_of(const PlanStep& plan_step) {
    using Kind = ExecutionPlan::Step::Kind;
    const Option& option = *plan_step.option;
    if (option.kind == Option::Kind::alias) {
      return {.kind = Kind::alias};
    }
    const LayerKernel& kernel = candidate_plan_.kernel(plan_step);
    if (!kernel.vendor.empty()) {
      return {.kind = Kind::vendor, .vendor = kernel.vendor, .numbers = product_numbers(option.task)};
    }
    if (option.kind == Option::Kind::concat && plan_.frame.driver == "cpu") {
      return {.kind = Kind::concat, .numbers = option.numbers};
    }
    const auto [entry, is_new] = kernels_.try_emplace(&kernel, plan_.kernels.size());
    if (is_new) {
      plan_.kernels.push_back({option.task, option.title, kernel.config,
                               !kernel.is_untuned() && !kernel.is_carried, kernel.code.value()});
    }
    return {.kernel = entry->second};
  }

  const CandidatePlan& candidate_plan_;
  ExecutionPlan& plan_;
  std::map<const LayerKernel*, int> kernels_;
};

} // namespace

ExecutionPlan plan_of(const Network& network, const CandidatePlan& candidate_plan,
                      const measure::DeviceInfo& device) {
  ExecutionPlan plan{.frame = frame_of(network, device)};
  PlanMaker maker(candidate_plan, plan);
  for (std::size_t i = 0; i < network.nets.size(); ++i) {
    maker.add(network.nets[i], candidate_plan.layout_assignments[i]);
  }
  return plan;
}

} // namespace ridgeline::network
