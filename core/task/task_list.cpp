// Lists in a task's words. Tables are in task_table.cpp.
#include "core/task/task_list.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/compiler/tensor/parser.h"
#include "core/task/sweep/sweep.h"
#include "core/task/user_kernel/kernel_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace ridgeline {
namespace {

// What stands between the values of this key's list. 0 if it takes no list.
char separator_of(const ListedTask& task, const std::string& key) {
  if (!task.option.empty()) {
    return key == "const" || (task.option == "--expr" && tensor::names_tensor(task.formula, key)) ? '/' : ',';
  }
  if (names_file(task.words.front())) {
    return ',';
  }
  if (task.words.front() == sweep_name || key == "matrix") {
    return 0;
  }
  constexpr std::array with_commas{"stride", "pad", "output_pad", "dilation", "block", "const"};
  return std::ranges::count(with_commas, key) > 0 ? '/' : ',';
}

// A kernel's constant is a formula, whose brackets and quotes keep their commas.
std::vector<std::string> split_list(const std::string& list, char separator) {
  std::vector<std::string> values(1);
  int depth = 0;
  char quote = 0;
  for (const char c : list) {
    if (quote != 0 || c == '"' || c == '\'') {
      quote = quote == 0 ? c : quote == c ? '\0' : quote;
    } else if (c == '(' || c == '[' || c == ')' || c == ']') {
      depth += c == '(' || c == '[' ? 1 : -1;
    } else if (c == separator && depth == 0) {
      values.emplace_back();
      continue;
    }
    values.back() += c;
  }
  return values;
}

std::vector<std::string> choices_of(const ListedTask& task, const std::string& word) {
  const std::size_t sign = word.find('=');
  const std::string key = word.substr(0, sign);
  const char separator = sign == std::string::npos ? '\0' : separator_of(task, key);
  std::vector<std::string> values = split_list(word.substr(sign + 1), separator);
  if (separator == 0 || values.size() == 1) {
    return {word};
  }
  for (std::string& value : values) {
    value = std::string(trim(value));
    if (value.empty() && key != "const") {
      throw InputError(fmt::format("{} has an empty value in its list", word));
    }
    if (separator == ',' && value.size() == 3 && value.front() == '0' && parse_integer(value)) {
      throw InputError(fmt::format("{} would be a list; write a number with no comma in it", word));
    }
    value.insert(0, key + "=");
  }
  return values;
}

} // namespace

std::vector<ListedTask> expand_lists(const ListedTask& task) {
  std::vector<ListedTask> tasks{task};
  // The first word is an operator or a file's name, unless a formula stands in for it.
  for (std::size_t at = task.option.empty() ? 1 : 0; at < task.words.size(); ++at) {
    const std::vector<std::string> choices = choices_of(task, task.words[at]);
    if (tasks.size() * choices.size() > max_listed_tasks) {
      throw InputError(fmt::format("these lists make over {} tasks", format_count(max_listed_tasks)));
    }
    for (const ListedTask& before : std::exchange(tasks, {})) {
      for (const std::string& choice : choices) {
        tasks.emplace_back(before).words[at] = choice;
      }
    }
  }
  return tasks;
}

} // namespace ridgeline
