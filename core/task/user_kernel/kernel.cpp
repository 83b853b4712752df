#include "core/task/user_kernel/kernel.h"

#include "core/base/text.h"

#include <algorithm>

namespace ridgeline {
namespace {

// Each name among the template arguments goes through `change`.
std::string with_arguments(const std::string& name, const std::function<std::string(std::string)>& change) {
  std::size_t at = std::min(name.find('<'), name.size());
  std::string result = name.substr(0, at);
  while (at < name.size()) {
    std::size_t end = at;
    while (end < name.size() && is_in_name(name[end])) {
      ++end;
    }
    result += end > at ? change(name.substr(at, end - at)) : name.substr(end++, 1);
    at = end;
  }
  return result;
}

} // namespace

// A bool is a number, so that #if can test it. A real keeps its point, so that dividing by it stays real.
std::string source_text(const Value& value) {
  if (const bool* truth = std::get_if<bool>(&value)) {
    return *truth ? "1" : "0";
  }
  const std::string text = to_string(value);
  return std::holds_alternative<double>(value) && parse_integer(text) ? text + ".0" : text;
}

std::vector<std::pair<std::string, std::string>> macros_of(const SourceKernel& kernel, const Config& config) {
  std::vector<std::string> arguments;
  with_arguments(kernel.call.name, [&](std::string word) { return arguments.emplace_back(std::move(word)); });
  std::vector<std::pair<std::string, std::string>> macros = kernel.macros;
  const std::vector<Knob>& knobs = kernel.space.knobs();
  for (std::size_t i = 0; i < knobs.size(); ++i) {
    if (std::ranges::count(arguments, knobs[i].name) == 0) {
      macros.emplace_back(knobs[i].name, source_text(knobs[i].values[config[i]]));
    }
  }
  return macros;
}

std::string name_of(const SourceKernel& kernel, const Call& call, const Config& config) {
  const std::vector<Knob>& knobs = kernel.space.knobs();
  return with_arguments(call.name, [&](std::string word) {
    if (const auto knob = std::ranges::find(knobs, word, &Knob::name); knob != knobs.end()) {
      return source_text(knob->values[config[knob - knobs.begin()]]);
    }
    const auto macro = std::ranges::find(kernel.macros, word, &std::pair<std::string, std::string>::first);
    return macro == kernel.macros.end() ? word : macro->second;
  });
}

} // namespace ridgeline
