#include "core/export/names.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::exporting {
namespace {

// Keywords of C and C++, and macros in lower case that compilers or standard headers define.
constexpr std::string_view c_words =
    " alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char class co_await "
    "co_return co_yield compl complex concept const const_cast consteval constexpr constinit continue "
    "decltype "
    "default delete do double dynamic_cast else enum errno explicit export extern false float for friend "
    "goto "
    "i386 if imaginary inline int linux long mutable namespace new noexcept noreturn not not_eq nullptr "
    "operator "
    "or or_eq private protected public register reinterpret_cast requires restrict return short signed "
    "sizeof "
    "static static_assert static_cast stderr stdin stdout struct switch template this thread_local throw "
    "true "
    "try typedef typeid typename typeof typeof_unqual union unix unsigned using virtual void volatile while "
    "xor "
    "xor_eq NULL EOF ";

constexpr std::string_view python_words = " False None True as async await def del elif except finally from "
                                          "global import in is lambda nonlocal pass "
                                          "raise with yield ";

// Libraries, headers, modules and functions that an export of the same name would hide from its own users.
constexpr std::string_view system_words =
    " c m dl rt gcc gcc_s pthread main std features limits math sched stddef stdint stdio stdlib string time "
    "unistd abs cos erf exp free log malloc pow sin sqrt tanh collections ctypes functools numpy os random "
    "re sys "
    "threading torch types typing weakref ";

bool is_among(std::string_view words, const std::string& word) {
  return words.find(" " + word + " ") != std::string_view::npos;
}

bool is_upper(char c) {
  return c >= 'A' && c <= 'Z';
}

bool is_lower(char c) {
  return c >= 'a' && c <= 'z';
}

} // namespace

void check_export_name(const std::string& name) {
  constexpr std::size_t longest = 100;
  if (name.empty() || name.size() > longest || !(is_upper(name.front()) || is_lower(name.front())) ||
      !std::ranges::all_of(name, is_in_name)) {
    throw InputError(
        fmt::format("'{}' cannot name a library: use a letter, then letters, digits or _, up to {} in "
                    "all",
                    comment_text(name), longest));
  }
  if (is_among(c_words, name) || is_among(python_words, name) || is_among(system_words, name)) {
    throw InputError(
        fmt::format("'{0}' cannot name a library: C, C++ or Python already uses it; try {0}_kernel", name));
  }
}

std::string parameter_name(const std::string& name) {
  if (name.starts_with('_') || !std::ranges::all_of(name, is_in_name)) {
    return "tensor";
  }
  // Macros are in capitals by custom. Of those with one letter, only complex.h's I is standard.
  const bool like_a_macro = name == "I" || (name.size() > 1 && std::ranges::none_of(name, is_lower));
  return like_a_macro || name.ends_with("_t") || is_among(c_words, name) ? name + "_" : name;
}

std::string c_string(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    const bool is_plain =
        c >= ' ' && c <= '~' && c != '"' && c != '\\' && !(c == '?' && literal.back() == '?');
    literal += is_plain    ? std::string(1, c)
               : c == '\n' ? "\\n"
                           : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return literal + "\"";
}

std::string comment_text(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    const char last = safe.empty() ? ' ' : safe.back();
    if ((last == '*' && c == '/') || (last == '/' && c == '*') || (last == '?' && c == '?')) {
      safe += ' ';
    }
    safe += static_cast<unsigned char>(c) < ' ' || c == '\\' ? ' ' : c;
  }
  return safe;
}

} // namespace ridgeline::exporting
