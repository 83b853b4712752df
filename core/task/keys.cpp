#include "core/task/keys.h"

#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline {

std::int64_t parse_size(const std::string& key, const std::string& text, std::int64_t minimum) {
  const auto value = parse_integer(trim(text));
  if (!value || *value < minimum || *value > tensor::max_extent) {
    throw InputError(fmt::format("{} must be a whole number from {} to {}, not '{}'", key, minimum,
                                 tensor::max_extent, text));
  }
  return *value;
}

std::int64_t read_size(Keys& keys, const std::string& key) {
  const std::int64_t value = parse_size(key, keys.at(key));
  keys[key] = std::to_string(value);
  return value;
}

std::vector<std::int64_t> read_list(Keys& keys, const std::string& key, std::size_t count,
                                    std::int64_t minimum, const std::string& form) {
  const std::vector<std::string> given = split(keys.at(key), ',');
  if (given.size() != 1 && given.size() != count && 2 * given.size() != count) {
    throw InputError(fmt::format("{} must be one number or {}, not '{}'", key, form, keys.at(key)));
  }
  std::vector<std::int64_t> values;
  std::vector<std::string> words;
  for (std::size_t i = 0; i < count; ++i) {
    values.push_back(parse_size(key, given[i % given.size()], minimum));
    words.push_back(std::to_string(values.back()));
  }
  keys[key] = std::ranges::count(values, values[0]) == std::ssize(values) ? words[0] : join(words, ",");
  return values;
}

std::string without_place(const InputError& error) {
  const std::string message = error.what();
  return error.place() ? message.substr(message.find(": ") + 2) : message;
}

} // namespace ridgeline
