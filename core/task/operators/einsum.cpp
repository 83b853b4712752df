#include "core/task/operators/einsum.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/task/keys.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline {
namespace {

// Leaves names for the tensors even if every index is a capital.
constexpr std::size_t max_operands = 9;

struct Pattern {
  std::vector<std::string> operands{""}; // Each one's letters.
  std::string output;
};

// As in NumPy: the letters that occur once, in alphabetical order.
std::string implied_output(const Pattern& pattern) {
  const std::string all = join(pattern.operands, "");
  std::string output;
  std::ranges::copy_if(all, std::back_inserter(output),
                       [&](char c) { return std::ranges::count(all, c) == 1; });
  std::ranges::sort(output);
  return output;
}

Pattern read_pattern(const std::string& text, const std::vector<std::string>& words) {
  Pattern pattern;
  bool past_arrow = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    const auto fail = [&](const std::string& message) {
      throw InputError({.source = "--einsum", .line = text, .column = at + 1}, message);
    };
    const auto is_extent = [&](const std::string& word) { return word.starts_with(std::string{c, '='}); };
    if (c == ' ') {
      continue;
    }
    if (c == ',' && !past_arrow) {
      if (pattern.operands.size() == max_operands) {
        fail(fmt::format("there may be at most {} operands", max_operands));
      }
      pattern.operands.emplace_back();
    } else if (text.compare(at, 2, "->") == 0 && !past_arrow) {
      past_arrow = true;
      ++at;
    } else if (c == '.') {
      fail("'...' is not supported; give every index a letter");
    } else if (!starts_name(c) || c == '_') {
      fail(past_arrow ? "expected a letter" : "expected a letter, ',' or '->'");
    } else if (!past_arrow) {
      if (std::ranges::none_of(words, is_extent)) {
        fail(fmt::format("index '{0}' has no extent; add one, such as {0}=512", c));
      }
      pattern.operands.back() += c;
    } else if (pattern.output.find(c) != std::string::npos) {
      fail(fmt::format("index '{}' is in the output twice", c));
    } else if (text.find(c) == at) {
      fail(fmt::format("index '{}' is in no operand", c));
    } else {
      pattern.output += c;
    }
  }
  if (join(pattern.operands, "").empty()) {
    throw InputError("--einsum needs a pattern with indices, such as 'ik,kj->ij'");
  }
  pattern.output = past_arrow ? pattern.output : implied_output(pattern);
  return pattern;
}

std::string expression_of(const Pattern& pattern) {
  const std::string letters = join(pattern.operands, "");
  char next_name = 'A';
  const auto access = [&](const std::string& indices) {
    while (letters.find(next_name) != std::string::npos) {
      ++next_name;
    }
    std::vector<std::string> each;
    for (const char index : indices) {
      each.emplace_back(1, index);
    }
    return fmt::format("{}[{}]", next_name++, join(each, ","));
  };
  std::vector<std::string> factors;
  std::ranges::transform(pattern.operands, std::back_inserter(factors), access);
  const bool sums = letters.find_first_not_of(pattern.output) != std::string::npos;
  return fmt::format("{} {} {}", access(pattern.output), sums ? "+=" : "=", join(factors, " * "));
}

} // namespace

Task parse_einsum_task(const std::vector<std::string>& words, const std::string& pattern) {
  const Pattern read = read_pattern(pattern, words);
  try {
    return parse_task(words, expression_of(read));
  } catch (const InputError& error) {
    if (!error.place()) {
      throw;
    }
    throw InputError("--einsum: " + without_place(error));
  }
}

} // namespace ridgeline
