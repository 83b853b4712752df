// `tasks`: the distinct tasks of a network.
#include "core/network/lower/tasks.h"
#include "app/cli/describe.h"
#include "app/cli/network/network.h"
#include "app/cli/output.h"
#include "core/base/units.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace ridgeline::cli {
namespace {

int run_tasks(const Arguments& arguments) {
  const network::Network network = network::load(read_model(arguments), measure::cpu_device().target);
  const std::vector<network::DistinctTask> entries = network::distinct_tasks(network);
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
