#include "core/task/task.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/space/trial/recording.h"
#include "core/task/keys.h"
#include "core/task/operators/einsum.h"
#include "core/task/size_ranges.h"
#include "core/task/sweep/sweep.h"
#include "core/task/task_text.h"
#include "core/task/user_kernel/kernel.h"
#include "core/task/user_kernel/kernel_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace ridgeline {
namespace {

Keys read_words(std::span<const std::string> words) {
  Keys keys;
  for (const std::string& word : words) {
    const std::size_t sign = word.find('=');
    if (sign == std::string::npos || sign == 0) {
      throw InputError(fmt::format("'{}' is not of the form key=value", word));
    }
    if (!keys.emplace(word.substr(0, sign), word.substr(sign + 1)).second) {
      throw InputError(fmt::format("{} is given twice", word.substr(0, sign)));
    }
  }
  return keys;
}

std::string take(Keys& keys, const std::string& name, const std::string& fallback) {
  auto entry = keys.extract(name);
  return entry ? std::move(entry.mapped()) : fallback;
}

void complete_keys(const Operator& op, Keys& keys) {
  std::vector<std::string> known;
  std::vector<std::string> missing;
  for (const Key& key : op.keys) {
    known.push_back(key.name);
    if (key.fallback.empty() && !keys.contains(key.name)) {
      if (!keys.contains(key.unless) || keys[key.unless] == no_value) {
        missing.push_back(key.name + "=" + key.example);
      }
      continue;
    }
    const std::string& value = keys.emplace(key.name, key.fallback).first->second;
    if (!key.choices.empty() && std::ranges::find(key.choices, value) == key.choices.end()) {
      throw InputError(unknown_name(key.name, value, key.choices));
    }
  }
  known.insert(known.end(), {"dtype", "const"});
  for (const auto& [name, value] : keys) {
    if (std::ranges::find(known, name) == known.end()) {
      throw InputError(op.name + ": " + unknown_name("key", name, known));
    }
  }
  if (!missing.empty()) {
    throw InputError(fmt::format("{} needs more keys; add, for example, {}", op.name, join(missing, " ")));
  }
}

void expand_operator(Task& task) {
  const Operator& op = find_operator(task.op);
  complete_keys(op, task.keys);
  task.keys["dtype"] = to_string(task.type);
  Expansion expansion = op.expand(task.keys);
  expansion.source.type = task.type;
  task.expression = expansion.source.text;
  task.title = op.name + " " + expansion.sizes;
  task.text = formula_text(task);
  try {
    task.body = tensor::parse_program(expansion.source);
  } catch (const InputError& error) {
    throw InputError(task.text + ": " + without_place(error));
  }
}

// From "512x512", "i64" or "i64:512x512". Gives that text in its standard form.
std::string declare_tensor(tensor::Source& source, const std::string& name, const std::string& text) {
  std::vector<std::string> parts = split(text, ':');
  if (parts.size() > 2) {
    throw InputError(
        fmt::format("{0} takes a type, a shape or both, such as {0}=i64:512x512, not '{1}'", name, text));
  }
  if (parts.size() == 2 || (!text.empty() && starts_name(text.front()))) {
    if (const std::vector<std::string> types = tensor::type_names();
        std::ranges::count(types, parts.front()) == 0) {
      throw InputError(name + ": " + unknown_name("type", parts.front(), types));
    }
    source.types[name] = parse_type(parts.front()).value();
  }
  if (parts.size() == 2 || !source.types.contains(name)) {
    std::vector<std::string> sizes = split(parts.back(), text.find(',') == std::string::npos ? 'x' : ',');
    for (std::string& size : sizes) {
      size = std::to_string(source.shapes[name].emplace_back(parse_size("each size of " + name, size)));
    }
    parts.back() = join(sizes, "x");
  }
  return join(parts, ":");
}

void expand_expression(Task& task, const std::string& expression) {
  tensor::Source source{.text = expression, .type = task.type, .declares_types = true};
  for (auto& [name, value] : task.keys) {
    if (tensor::names_tensor(expression, name) || parse_type(value)) {
      value = declare_tensor(source, name, value);
    } else {
      source.extents[name] = read_size(task.keys, name);
    }
  }
  task.body = tensor::parse_program(source);
  task.expression = task.title = tensor::tidy(expression);
  task.text = formula_text(task);
}

// Gives their names in the order of the arguments.
std::string mark_constants(tensor::Program& program, const std::string& names) {
  std::vector<std::string> wanted = names.empty() ? std::vector<std::string>() : split(names, ',');
  for (std::string& name : wanted) {
    name = std::string(trim(name));
  }
  std::vector<std::string> inputs;
  std::vector<std::string> constants;
  for (tensor::Tensor& tensor : program.tensors) {
    if (tensor.role != tensor::Role::input) {
      continue;
    }
    inputs.push_back(tensor.name);
    tensor.constant = std::erase(wanted, tensor.name) > 0;
    if (tensor.constant) {
      constants.push_back(tensor.name);
    }
  }
  if (!wanted.empty()) {
    throw InputError("const: " + unknown_name("input", wanted.front(), inputs));
  }
  return join(constants, ",");
}

} // namespace

double Task::flops() const {
  return visit([](const tensor::Program& generated) { return generated.flops(); },
               [](const SourceKernel& source) { return source.flops.value_or(0); },
               [](const Recording&) { return 0.0; });
}

std::vector<tensor::Size> Task::sizes() const {
  const auto* generated = std::get_if<tensor::Program>(&body);
  return generated != nullptr ? generated->sizes : std::vector<tensor::Size>();
}

std::string Task::fingerprint() const {
  return visit([](const tensor::Program&) { return std::string(); },
               [](const SourceKernel& source) { return source.fingerprint; },
               [](const Recording& recorded) { return recorded.fingerprint; });
}

Task parse_task(const std::vector<std::string>& words, const std::optional<std::string>& expression) {
  if (!expression && !words.empty() && words.front() == sweep_name) {
    return sweep_task(parse_sweep(read_words(std::span(words).subspan(1))));
  }
  if (!expression && !words.empty() && names_file(words.front())) {
    return read_kernel_task(words.front(), read_words(std::span(words).subspan(1)));
  }
  Task task;
  if (!expression) {
    task.op = find_operator(words.empty() ? "" : words.front()).name;
  }
  task.keys = read_words(std::span(words).subspan(expression ? 0 : 1));
  if (std::ranges::any_of(task.keys, [](const auto& key) { return is_size_range(key.second); })) {
    return parse_ranged_task(words, expression);
  }
  const std::string type = take(task.keys, "dtype", "f32");
  const std::string constants = take(task.keys, "const", "");
  const std::vector<std::string> types = tensor::type_names();
  if (std::ranges::find(types, type) == types.end()) {
    throw InputError(fmt::format("dtype must be one of {}, not '{}'", join(types, ", "), type));
  }
  task.type = parse_type(type).value();

  if (expression) {
    expand_expression(task, *expression);
  } else {
    expand_operator(task);
  }
  task.keys["dtype"] = type;
  task.keys["const"] = mark_constants(std::get<tensor::Program>(task.body), constants);
  task.text += settings_text(task);
  task.title += " " + type;
  return task;
}

Task parse_task_text(std::string_view text) {
  const std::vector<std::string> words = shell_split(text);
  if (words.size() >= 2 && words[0] == "--einsum") {
    return parse_einsum_task({words.begin() + 2, words.end()}, words[1]);
  }
  if (words.size() >= 2 && words[0] == "--expr") {
    return parse_task({words.begin() + 2, words.end()}, words[1]);
  }
  return parse_task(words);
}

} // namespace ridgeline
