#include "core/task/size_ranges.h"

#include "core/base/text.h"
#include "core/task/keys.h"
#include "core/task/task_text.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline {
namespace {

// The sizes to measure multiply with each range.
constexpr std::size_t max_ranges = 4;

std::pair<std::string, std::string> key_and_value(const std::string& word) {
  const std::size_t sign = word.find('=');
  return {word.substr(0, sign), sign == std::string::npos ? "" : word.substr(sign + 1)};
}

tensor::Size parse_range(const std::string& key, const std::string& value) {
  const std::size_t dots = value.find("..");
  const std::string word = key + "=" + value;
  const std::string low(trim(value.substr(0, dots)));
  const std::string high(trim(value.substr(dots + 2)));
  if (low.empty() || high.empty()) {
    throw InputError(fmt::format("{}: a range needs both of its ends, as in {}=1..512", word, key));
  }
  const std::string ends = word + ": each end of a range";
  tensor::Size size{key, parse_size(ends, low), parse_size(ends, high)};
  if (size.low > size.high) {
    throw InputError(fmt::format("{}: the range is reversed, so it is empty; write {}={}..{}", word, key,
                                 size.high, size.low));
  }
  if (size.low == size.high) {
    throw InputError(fmt::format("{}: a range needs two sizes or more; write {}={}", word, key, size.low));
  }
  return size;
}

std::vector<std::string> with_values(std::vector<std::string> words, const std::vector<tensor::Size>& sizes,
                                     const SizeValues& values) {
  for (std::string& word : words) {
    const auto size = std::ranges::find(sizes, key_and_value(word).first, &tensor::Size::name);
    if (size != sizes.end() && word.find('=') != std::string::npos) {
      word = fmt::format("{}={}", size->name, values.at(size - sizes.begin()));
    }
  }
  return words;
}

// An operator's keys have the order of its table, and an expression's that of the alphabet.
std::vector<tensor::Size> ranges_in(const std::vector<std::string>& words, bool is_operator) {
  std::vector<tensor::Size> sizes;
  for (const std::string& word : words) {
    if (const auto [key, value] = key_and_value(word); is_size_range(value)) {
      sizes.push_back(parse_range(key, value));
    }
  }
  if (sizes.size() > max_ranges) {
    throw InputError(
        fmt::format("a task takes at most {} ranges, and this has {}", max_ranges, sizes.size()));
  }
  const std::vector<Key> keys = is_operator ? find_operator(words.front()).keys : std::vector<Key>();
  std::ranges::sort(sizes, {}, [&](const tensor::Size& size) {
    return std::pair(std::ranges::find(keys, size.name, &Key::name) - keys.begin(), size.name);
  });
  return sizes;
}

} // namespace

bool is_size_range(std::string_view value) {
  return value.find("..") != std::string_view::npos &&
         value.find_first_not_of("0123456789.+- ") == std::string_view::npos;
}

bool has_size_range(std::string_view task_text) {
  for (std::size_t dots = task_text.find(".."); dots != std::string_view::npos;
       dots = task_text.find("..", dots + 2)) {
    const std::size_t start = task_text.rfind('=', dots) + 1;
    if (is_size_range(task_text.substr(start, task_text.find(' ', dots) - start))) {
      return true;
    }
  }
  return false;
}

Task parse_ranged_task(const std::vector<std::string>& words, const std::optional<std::string>& expression) {
  const std::vector<tensor::Size> sizes = ranges_in(words, !expression);
  std::vector<Task> expanded;
  tensor::Program program = tensor::with_sizes(sizes, [&](const SizeValues& values) {
    return expanded.emplace_back(parse_task(with_values(words, sizes, values), expression)).program();
  });
  Task task = expanded.front();
  task.body = std::move(program);
  // A key's canonical form may depend on a size: attention writes t=512 as t=s where s is 512 too.
  for (const std::string& word : words) {
    const auto [key, value] = key_and_value(word);
    if (task.keys.contains(key) && std::ranges::any_of(expanded, [&, &key = key](const Task& each) {
          return each.keys.at(key) != task.keys[key];
        })) {
      task.keys[key] = value;
    }
  }
  std::vector<std::string> ranges;
  for (const tensor::Size& size : sizes) {
    task.keys[size.name] = key_and_value(ranges.emplace_back(range_text(size))).second;
  }
  const std::string formula = formula_text(task);
  task.text = formula + settings_text(task);
  task.title =
      (expression ? task.expression + " " + join(ranges, " ") : formula) + " " + to_string(task.type);
  return task;
}

Task task_at(const Task& ranged, const SizeValues& values) {
  std::vector<std::string> words = shell_split(ranged.text);
  words.erase(words.begin(), words.begin() + (ranged.op.empty() ? 2 : 0));
  return parse_task(with_values(words, ranged.sizes(), values),
                    ranged.op.empty() ? std::optional(ranged.expression) : std::nullopt);
}

std::string range_text(const tensor::Size& size) {
  return fmt::format("{}={}..{}", size.name, size.low, size.high);
}

std::string sizes_text(const std::vector<tensor::Size>& sizes, const SizeValues& values) {
  std::vector<std::string> words;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    words.push_back(fmt::format("{}={}", sizes[i].name, values.at(i)));
  }
  return join(words, " ");
}

} // namespace ridgeline
