#include "core/network/lower/tasks.h"

#include "core/network/tune/layout_assignment.h"

#include <algorithm>

namespace ridgeline::network {

std::vector<DistinctTask> distinct_tasks(const Network& network) {
  std::vector<DistinctTask> entries;
  for (const Net& net : network.nets) {
    const LayoutAssignment layout_assignment = cheapest_layout_assignment(net, [](const PlanStep& plan_step) {
      return plan_step.is_transform ? 1000 : plan_step.option->output.layout == Layout::plain ? 0 : 0.001;
    });
    for (const PlanStep& plan_step : plan_steps_of(net, layout_assignment)) {
      if (plan_step.option->kind == Option::Kind::task) {
        const auto known = std::ranges::find(entries, plan_step.option->task,
                                             [](const DistinctTask& entry) { return entry.option->task; });
        ++(known == entries.end() ? entries.emplace_back(DistinctTask{plan_step.option}) : *known).count;
      }
    }
  }
  return entries;
}

} // namespace ridgeline::network
