// Ansor's logs. A record holds the steps that transform a loop nest, and its knobs are the numbers in them.
#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/library/importers/tvm/dialect.h"

namespace ridgeline::importers {
namespace {

constexpr std::size_t hash_digits = 32;

// [workload key, target, ...]
const Json& ansor_input(const Json& record) {
  return record["i"].at(0);
}

bool is_ansor(const Json& record) {
  return ansor_input(record).at(0).kind == Json::Kind::text &&
         ansor_input(record).at(1).kind == Json::Kind::text;
}

std::string ansor_key(const Json& record) {
  return "ansor\n" + std::string(trim(ansor_input(record).at(1).text)) + "\n" +
         ansor_input(record).at(0).text;
}

// The key names a user's function or a hash, and neither tells the operator.
LogTask ansor_task(const Json& record) {
  const std::string& key = ansor_input(record).at(0).text;
  LogTask task{.format = "ansor",
               .name = key,
               .text = key,
               .title = key,
               .target = short_target(ansor_input(record).at(1).text),
               .fingerprint = fingerprint_of(ansor_key(record))};
  if (key.starts_with('[')) {
    const Json parts = JsonReader::parse(key);
    task.name = parts.at(0).text;
    task.title =
        (task.name.size() == hash_digits ? task.name.substr(0, 8) : task.name) + " " + shapes_text(parts, 1);
  }
  return task;
}

void read_ansor(const Json& record, LogEntry& entry) {
  const Json& steps = record["i"].at(1).at(1);
  if (steps.kind != Json::Kind::list) {
    throw InputError("it has no list of steps");
  }
  int splits = 0;
  int unrolls = 0;
  int places = 0;
  std::string sketch;
  for (const Json& step : steps.items) {
    const std::string& kind = step.at(0).text;
    const std::string& pragma = step.at(3).text;
    if (kind == "SP") {
      add_factors(entry, "split" + std::to_string(++splits), step.at(4), 0);
    } else if (kind == "CA") {
      entry.settings.emplace_back("compute_at" + std::to_string(++places), value_of(step.at(3)));
    } else if (kind == "PR" && pragma.starts_with("auto_unroll_max_step$")) {
      entry.settings.emplace_back("unroll" + std::to_string(++unrolls),
                                  parse_integer(pragma.substr(pragma.find('$') + 1)).value_or(0));
    } else if (kind == "CHW" || kind == "CHR" || kind == "RF") {
      sketch += (sketch.empty() ? "" : "+") + kind;
    }
  }
  entry.settings.emplace_back("sketch", sketch.empty() ? "plain" : sketch);
  read_result(record["r"], entry);
  entry.hash = mixed(hash_of(steps)) + hash_of(record["r"]);
}

} // namespace

const Dialect ansor{is_ansor, ansor_key, ansor_task, read_ansor};

} // namespace ridgeline::importers
