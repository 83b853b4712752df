#include "core/formats/t1.h"

#include "core/base/json_reader.h"
#include "core/space/constrained.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace ridgeline::formats {
namespace {

using Kind = Json::Kind;

class SpaceReader {
public:
  explicit SpaceReader(const std::filesystem::path& path) : path_(path.string()) {}

  Space read() {
    JsonReader reader(path_);
    const Json whole = reader.value();
    if (!reader.at_end()) {
      reader.fail("more text follows the end of the JSON object");
    }
    const Json& space = member(whole, "ConfigurationSpace", Kind::object, "an object");
    const Json& parameters = member(space, "TuningParameters", Kind::list, "a list");
    for (const Json& parameter : parameters.items) {
      scope_.knobs.push_back(knob(parameter));
    }
    if (scope_.knobs.empty()) {
      fail(parameters, "\"TuningParameters\" is empty");
    }
    std::vector<Formula> constraints;
    if (space["Conditions"].kind != Kind::null) {
      for (const Json& condition : member(space, "Conditions", Kind::list, "a list").items) {
        constraints.push_back(formula(member(condition, "Expression", Kind::text, "a text"), scope_));
      }
    }
    return constrained_space(scope_.knobs, constraints);
  }

private:
  [[nodiscard]] std::string source(const Json& json) const {
    return fmt::format("{}, line {}", path_, json.line);
  }

  [[noreturn]] void fail(const Json& json, std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", source(json), cause));
  }

  [[nodiscard]] const Json& member(const Json& parent, const char* name, Kind kind, const char* what) const {
    const Json& found = parent[name];
    if (found.kind == Kind::null) {
      fail(parent, fmt::format("\"{}\" is missing here", name));
    }
    if (found.kind != kind) {
      fail(found, fmt::format("\"{}\" must be {}", name, what));
    }
    return found;
  }

  // Its columns count within the text's quotes.
  [[nodiscard]] Formula formula(const Json& text, const Scope& scope) const {
    return {text.text, {fmt::format("{}, \"{}\"", source(text), text.key), text.text}, scope};
  }

  [[nodiscard]] Value literal(const Json& item) const {
    switch (item.kind) {
    case Kind::boolean:
      return item.integer != 0;
    case Kind::integer:
      return item.integer;
    case Kind::text:
      return item.text;
    default:
      if (item.kind != Kind::real || !std::isfinite(item.real)) {
        fail(item, "a value must be a finite number, a bool or a text");
      }
      return item.real;
    }
  }

  [[nodiscard]] std::vector<Value> values(const Json& parameter) const {
    if (parameter["Values"].kind != Kind::list) {
      return formula(member(parameter, "Values", Kind::text, "a text or a list"), {}).values();
    }
    std::vector<Value> listed;
    for (const Json& item : parameter["Values"].items) {
      listed.push_back(literal(item));
    }
    return listed;
  }

  [[nodiscard]] Knob knob(const Json& parameter) const {
    Knob knob{.name = member(parameter, "Name", Kind::text, "a text").text};
    if (knob.name.empty() || std::ranges::count(scope_.knobs, knob.name, &Knob::name) > 0) {
      fail(parameter["Name"],
           fmt::format("each knob needs a name of its own, and '{}' is not one", knob.name));
    }
    std::set<Value> seen;
    for (const Value& value : values(parameter)) {
      // 2 and 2.0 are one value.
      const std::optional<double> number = number_of(value);
      if (seen.insert(number && std::abs(*number) < 0x1p53 ? Value(*number) : value).second) {
        knob.values.push_back(value);
      }
    }
    if (knob.values.empty()) {
      fail(parameter["Values"], fmt::format("the knob '{}' has no values", knob.name));
    }
    if (std::ranges::all_of(knob.values, [](const Value& value) { return number_of(value).has_value(); })) {
      std::ranges::stable_sort(knob.values, {}, number_of);
    }
    return knob;
  }

  std::string path_;
  Scope scope_;
};

} // namespace

bool is_t1(const std::filesystem::path& path) {
  // A pipe could not be read again.
  if (std::error_code ignored; !is_regular_file(path, ignored)) {
    return false;
  }
  try {
    JsonReader reader(path);
    if (reader.enter('{')) {
      for (auto key = reader.next_key(); key && key != "cache" && key != "results"; key = reader.next_key()) {
        if (key == "ConfigurationSpace" || key == "KernelSpecification") {
          return true;
        }
        static_cast<void>(reader.value());
      }
    }
    return false;
  } catch (const InputError&) {
    return false;
  }
}

Space read_t1_space(const std::filesystem::path& path) {
  return SpaceReader(path).read();
}

} // namespace ridgeline::formats
