// MetaSchedule's records: [workload, [[instructions, decisions], run_secs, target, arguments]]. The knobs are
// the decisions. The file of workloads holds only TVM's IR, so it is not read.
#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/library/importers/tvm/dialect.h"
#include "core/library/importers/tvm/workload.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::importers {
namespace {

bool is_metaschedule(const Json& record) {
  return record.kind == Json::Kind::list && record.at(0).kind == Json::Kind::integer &&
         record.at(1).at(0).at(0).kind == Json::Kind::list;
}

std::string target_of(const Json& record) {
  const Json& target = record.at(1).at(2);
  std::string text = target["kind"].text;
  for (const char* option : {"tag", "model", "arch", "mcpu"}) {
    text += target[option].text.empty() ? "" : fmt::format(" -{}={}", option, target[option].text);
  }
  return text;
}

std::string metaschedule_key(const Json& record) {
  return fmt::format("metaschedule\n{}\n{}", target_of(record), record.at(0).integer);
}

LogTask metaschedule_task(const Json& record) {
  const Json& arguments = record.at(1).at(3);
  const std::vector<Json>& instructions = record.at(1).at(0).at(0).items;
  const auto block = std::ranges::find_if(instructions, [](const Json& instruction) {
    return instruction.at(0).text == "GetBlock" && instruction.at(2).at(0).text != "root";
  });
  const std::string name = block == instructions.end() ? "main" : block->at(2).at(0).text;
  const std::string call = name + " " + dump(arguments);
  // A workload's number is its line in one database, so only the text has it.
  LogTask task{.format = "metaschedule",
               .name = name,
               .text = fmt::format("{}, workload {}", call, record.at(0).integer),
               .title = name + " " + shapes_text(arguments),
               .target = target_of(record),
               .fingerprint = fingerprint_of("metaschedule\n" + target_of(record) + "\n" + call)};
  // With more than two inputs and an output, other work is fused in.
  if (arguments.items.size() == 3) {
    find_workload(arguments, task);
  }
  return task;
}

void read_metaschedule(const Json& record, LogEntry& entry) {
  const Json& trace = record.at(1).at(0);
  std::map<std::string, int> counts;
  for (const Json& decision : trace.at(1).items) {
    const Json& instruction = trace.at(0).at(decision.at(0).integer);
    const std::string& kind = instruction.at(0).text;
    if (kind.empty()) {
      throw InputError("a decision is of no instruction");
    }
    const Json& choice = decision.at(1);
    const std::string word = choice.kind == Json::Kind::list ? "tile"
                             : kind == "SampleCategorical"   ? "choice"
                                                             : "place";
    const std::string name = word + std::to_string(++counts[word]);
    if (word == "tile") {
      add_factors(entry, name, choice, 1);
    } else {
      entry.settings.emplace_back(
          name, value_of(word == "choice" ? instruction.at(2).at(0).at(choice.integer) : choice));
    }
  }
  const Json& costs = record.at(1).at(1);
  const Json none{.kind = Json::Kind::list};
  read_costs(costs.kind == Json::Kind::null ? none : costs, entry.trial);
  entry.hash = mixed(hash_of(trace)) + hash_of(costs);
}

} // namespace

const Dialect metaschedule{is_metaschedule, metaschedule_key, metaschedule_task, read_metaschedule};

} // namespace ridgeline::importers
