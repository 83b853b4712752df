#include "core/task/task_text.h"

#include "core/base/text.h"
#include "core/task/operators/catalogue.h"

#include <fmt/core.h>

namespace ridgeline {

std::string formula_text(const Task& task) {
  if (task.op.empty()) {
    std::string text = "--expr " + shell_quote(task.expression);
    for (const auto& [name, value] : task.keys) {
      text += name == "dtype" || name == "const" ? "" : fmt::format(" {}={}", name, value);
    }
    return text;
  }
  std::string text = task.op;
  for (const Key& key : find_operator(task.op).keys) {
    if (const auto given = task.keys.find(key.name);
        given != task.keys.end() && given->second != key.fallback) {
      text += " " + shell_quote(key.name + "=" + given->second);
    }
  }
  return text;
}

std::string settings_text(const Task& task) {
  const std::string& constants = task.keys.at("const");
  return " dtype=" + task.keys.at("dtype") + (constants.empty() ? "" : " const=" + constants);
}

} // namespace ridgeline
