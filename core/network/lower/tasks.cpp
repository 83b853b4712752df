#include "core/network/lower/tasks.h"

#include "core/network/tune/layout_assignment.h"

#include <algorithm>

namespace ridgeline::network {

std::vector<DistinctTask> distinct_tasks(const Network& network) {
  std::vector<DistinctTask> entries;
  for (const Net& net : network.nets) {
    const Route route = cheapest_route(net, [](const Leg& leg) {
      return leg.is_transform ? 1000 : leg.option->output.layout == Layout::plain ? 0 : 0.001;
    });
    for (const Leg& leg : legs_of(net, route)) {
      if (leg.option->kind == Option::Kind::task) {
        const auto known = std::ranges::find(entries, leg.option->task,
                                             [](const DistinctTask& entry) { return entry.option->task; });
        ++(known == entries.end() ? entries.emplace_back(DistinctTask{leg.option}) : *known).count;
      }
    }
  }
  return entries;
}

} // namespace ridgeline::network
