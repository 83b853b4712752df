#include "core/task/user_kernel/signature.h"

#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace ridgeline {
namespace {

using Tokens = std::span<const std::string_view>;

bool has(Tokens tokens, std::string_view word) {
  return std::ranges::find(tokens, word) != tokens.end();
}

struct Definition {
  std::string_view name;
  std::vector<Tokens> parameters;
};

// Each NAME ( ... ) {
std::vector<Definition> definitions_in(Tokens tokens) {
  static constexpr std::array<std::string_view, 7> keywords{"if",    "for",       "while",        "switch",
                                                            "catch", "constexpr", "__attribute__"};
  std::vector<Definition> found;
  std::vector<std::size_t> opened;
  for (std::size_t end = 0; end + 1 < tokens.size(); ++end) {
    if (tokens[end] == "(") {
      opened.push_back(end);
    }
    if (tokens[end] != ")" || opened.empty()) {
      continue;
    }
    const std::size_t start = opened.back();
    opened.pop_back();
    if (!opened.empty() || start == 0 || tokens[end + 1] != "{" || !starts_name(tokens[start - 1][0]) ||
        has(keywords, tokens[start - 1])) {
      continue;
    }
    Definition& definition = found.emplace_back(Definition{.name = tokens[start - 1]});
    for (std::size_t first = start + 1, at = first; at <= end; ++at) {
      if ((at == end || tokens[at] == ",") && at > first) {
        definition.parameters.push_back(tokens.subspan(first, at - first));
        first = at + 1;
      }
    }
  }
  return found;
}

// Signs are ignored: they change no size, and no byte of a small value.
std::optional<Type> plain_type(Tokens parameter) {
  static const std::vector<std::pair<std::string_view, Type>> types{
      {"float", Type::f32},   {"double", Type::f64},   {"long", Type::i64},    {"short", Type::i16},
      {"char", Type::i8},     {"uchar", Type::i8},     {"int", Type::i32},     {"uint", Type::i32},
      {"ulong", Type::i64},   {"size_t", Type::i64},   {"int32_t", Type::i32}, {"uint32_t", Type::i32},
      {"int64_t", Type::i64}, {"uint64_t", Type::i64}, {"unsigned", Type::i32}};
  const auto found =
      std::ranges::find_if(types, [&](const auto& type) { return has(parameter, type.first); });
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

// Empty if they may match.
std::string mismatch(const Definition& definition, const std::vector<Parameter>& given) {
  const auto is_unclear = [](Tokens each) {
    return each.size() < 2 || has(each, "#") || has(each, "(") || has(each, "<") || has(each, ".");
  };
  if (std::ranges::any_of(definition.parameters, is_unclear)) {
    return "";
  }
  if (definition.parameters.size() != given.size()) {
    std::vector<std::string> names;
    std::ranges::transform(given, std::back_inserter(names), &Parameter::name);
    return fmt::format("takes {} parameter{}, but the description gives {}{}", definition.parameters.size(),
                       definition.parameters.size() == 1 ? "" : "s", given.size(),
                       names.empty() ? "" : ": " + join(names, ", "));
  }
  for (std::size_t i = 0; i < given.size(); ++i) {
    const Tokens taken = definition.parameters[i];
    const bool pointer = has(taken, "*") || has(taken, "[");
    const bool scalar = given[i].kind == Operand::Kind::scalar;
    const std::optional<Type> type = plain_type(taken);
    const bool other_kind = pointer ? scalar : type && !scalar;
    // Bytes and 16-bit words often stand for other types.
    const bool other_type =
        type && given[i].kind != Operand::Kind::local && (scalar || size_of(*type) > 2) &&
        (size_of(*type) != size_of(given[i].type) || is_real(*type) != is_real(given[i].type));
    if (other_kind || other_type) {
      return fmt::format("takes '{}' as parameter {}, but the description gives {}, a {} of {}",
                         std::string_view(taken.front().begin(), taken.back().end()), i + 1, given[i].name,
                         scalar ? "scalar" : "buffer", to_string(given[i].type));
    }
  }
  return "";
}

// A header or pasted tokens could make a name that is nowhere in the text.
bool may_hide_names(const SourceKernel& kernel, Tokens tokens) {
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    const bool of_system = i + 2 < tokens.size() && tokens[i + 2] == "<" && kernel.flags.size() <= 1;
    const bool includes = tokens[i + 1] == "include" && !of_system;
    if (tokens[i] == "#" && (includes || tokens[i + 1] == "#")) {
      return true;
    }
  }
  return false;
}

} // namespace

std::vector<std::string_view> tokens_of(std::string_view source) {
  std::vector<std::string_view> tokens;
  const auto past = [&](std::string_view end, std::size_t from) {
    return std::min(source.find(end, from), source.size()) + end.size();
  };
  for (std::size_t at = 0; (at = source.find_first_not_of(" \t\n\f\v", at)) != std::string_view::npos;) {
    const std::string_view rest = source.substr(at);
    if (rest.starts_with("//") || rest.starts_with("/*")) {
      at = past(rest[1] == '/' ? "\n" : "*/", at + 2);
      continue;
    }
    std::size_t length = 1;
    if (rest[0] == '"' || rest[0] == '\'') {
      while (length < rest.size() && rest[length] != rest[0] && rest[length] != '\n') {
        length += rest[length] == '\\' ? 2 : 1;
      }
      at += length + 1;
      continue;
    }
    while (is_in_name(rest[0]) && length < rest.size() && is_in_name(rest[length])) {
      ++length;
    }
    tokens.push_back(rest.substr(0, length));
    at += length;
  }
  return tokens;
}

std::optional<int> check_signature(const SourceKernel& kernel, const Call& call, const Place& place) {
  std::string name(trim(call.name.substr(0, call.name.find('<'))));
  name.erase(0, name.rfind(':') + 1);
  const std::vector<std::string_view> tokens = tokens_of(kernel.source);
  std::vector<std::string> known;
  std::optional<int> line;
  std::string fault;
  for (const Definition& definition : definitions_in(tokens)) {
    known.emplace_back(definition.name);
    if (definition.name == name) {
      line = 1 + static_cast<int>(std::count(kernel.source.data(), definition.name.data(), '\n'));
      if (fault = mismatch(definition, kernel.parameters); fault.empty()) {
        return line;
      }
    }
  }
  if (line) {
    throw InputError(place, fmt::format("{} (line {} of its source) {}", name, *line, fault));
  }
  if (!has(tokens, name) && !may_hide_names(kernel, tokens)) {
    throw InputError(place, unknown_name("function", name, known));
  }
  return std::nullopt;
}

} // namespace ridgeline
