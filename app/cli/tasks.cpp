// `tasks`: the distinct tasks of a network.
#include "app/cli/describe.h"
#include "app/cli/network.h"
#include "app/cli/output.h"
#include "core/base/units.h"
#include "core/network/route.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace ridgeline::cli {
namespace {

struct Entry {
  const network::Option* option = nullptr;
  std::int64_t count = 0;
};

// In order of first use, with the images in the layout that the file has them in.
std::vector<Entry> distinct_tasks(const network::Network& network) {
  std::vector<Entry> entries;
  for (const network::Net& net : network.nets) {
    const network::Route route = network::cheapest_route(net, [](const network::Leg& leg) {
      return leg.is_transform ? 1000 : leg.option->output.layout == network::Layout::plain ? 0 : 0.001;
    });
    for (const network::Leg& leg : network::legs_of(net, route)) {
      if (leg.option->kind == network::Option::Kind::task) {
        const auto known = std::ranges::find(entries, leg.option->task,
                                             [](const Entry& entry) { return entry.option->task; });
        ++(known == entries.end() ? entries.emplace_back(Entry{leg.option}) : *known).count;
      }
    }
  }
  return entries;
}

int run_tasks(const Arguments& arguments) {
  const network::Network network = network::load(read_model(arguments), measure::cpu_device().target);
  const std::vector<Entry> entries = distinct_tasks(network);
  if (arguments.json()) {
    JsonList list;
    for (const auto& [option, count] : entries) {
      list.add(
          nlohmann::ordered_json{{"task", option->task}, {"count", count}, {"flops", option->flops}}.dump());
    }
    list.finish();
  } else {
    Table table({">count", ">MFLOP", ">share", "task"});
    for (const auto& [option, count] : entries) {
      table.add({std::to_string(count), format_number(option->flops * 1e-6),
                 fmt::format("{:.1f}%", 100 * option->flops * static_cast<double>(count) /
                                            std::max(network.flops(), 1.0)),
                 option->task});
    }
    table.print();
    tell(fmt::format("{}, {} GFLOP in all\n", counted(std::ssize(entries), "task"),
                     format_number(network.flops() * 1e-9)));
  }
  if (!network.unsupported.empty()) {
    complain(network.unsupported + ". The tasks above can still be tuned");
  }
  return exit_done;
}

} // namespace

Command tasks_command() {
  return {.name = "tasks",
          .summary = "List the distinct tasks of an ONNX or TFLite network",
          .words = "MODEL",
          .options = model_options(),
          .notes = "Each is given in the file's own layout; `ridgeline tune MODEL` also tries the others.\n",
          .examples = {"tasks resnet50.onnx", "tasks bert.onnx --shape input_ids=1x128 --json"},
          .run = run_tasks};
}

} // namespace ridgeline::cli
