// AutoTVM's logs. Version 0.1 has short keys, and keeps the config inside the input.
#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/library/importers/tvm/dialect.h"
#include "core/library/importers/tvm/workload.h"

namespace ridgeline::importers {
namespace {

const Json& either(const Json& object, const char* name, const char* short_name) {
  return object[name].kind != Json::Kind::null ? object[name] : object[short_name];
}

// [target, name, arguments, keywords]
const Json& autotvm_input(const Json& record) {
  return either(record, "input", "i");
}

bool is_autotvm(const Json& record) {
  const Json& input = autotvm_input(record);
  return input.at(0).kind == Json::Kind::text && input.at(1).kind == Json::Kind::text &&
         input.at(2).kind == Json::Kind::list;
}

std::string text_of(const Json& input) {
  return input.at(1).text + " " + dump(input.at(2)) +
         (input.at(3).items.empty() ? "" : " " + dump(input.at(3)));
}

std::string autotvm_key(const Json& record) {
  const Json& input = autotvm_input(record);
  return "autotvm\n" + std::string(trim(input.at(0).text)) + "\n" + text_of(input);
}

LogTask autotvm_task(const Json& record) {
  const Json& input = autotvm_input(record);
  const std::string& name = input.at(1).text;
  LogTask task{.format = "autotvm",
               .name = name,
               .text = text_of(input),
               .title =
                   (name.starts_with("topi_nn_") ? name.substr(8) : name) + " " + shapes_text(input.at(2)),
               .target = short_target(input.at(0).text),
               .fingerprint = fingerprint_of(autotvm_key(record))};
  find_workload(input.at(2), task);
  return task;
}

void read_autotvm(const Json& record, LogEntry& entry) {
  const Json& config =
      record["config"].kind != Json::Kind::null ? record["config"] : autotvm_input(record).at(5);
  const Json& knobs = either(config, "entity", "e");
  if (knobs.kind != Json::Kind::list) {
    throw InputError("it has no config");
  }
  for (const Json& knob : knobs.items) {
    if (knob.items.size() < 3 || knob.at(0).kind != Json::Kind::text) {
      throw InputError("a knob is not [name, kind, value]");
    }
    // A split's first factor is what the others leave.
    if (knob.at(1).text == "sp") {
      add_factors(entry, knob.at(0).text, knob.at(2), 1);
    } else {
      entry.settings.emplace_back(knob.at(0).text, value_of(knob.at(2)));
    }
  }
  if (const std::string& chosen = config["t"].text; !chosen.empty()) {
    entry.settings.emplace_back("template", chosen);
  }
  const Json& result = either(record, "result", "r");
  read_result(result, entry);
  entry.hash = mixed(hash_of(knobs)) + hash_of(result);
}

} // namespace

const Dialect autotvm{is_autotvm, autotvm_key, autotvm_task, read_autotvm};

} // namespace ridgeline::importers
