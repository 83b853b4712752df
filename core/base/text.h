// Small operations on words that users type: splitting, quoting, reading numbers and guessing at
// misspellings.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ridgeline {

// These know only ASCII, whatever the locale.
[[nodiscard]] constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

[[nodiscard]] constexpr bool starts_name(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

[[nodiscard]] constexpr bool is_in_name(char c) {
  return starts_name(c) || is_digit(c);
}

// Keeps empty parts, so "a,,b" has three.
[[nodiscard]] std::vector<std::string> split(std::string_view text, char separator);
[[nodiscard]] std::string join(const std::vector<std::string>& parts, std::string_view separator);
[[nodiscard]] std::string_view trim(std::string_view text);

// Empty unless all of `text` is a whole number that fits. Independent of the locale.
[[nodiscard]] std::optional<std::int64_t> parse_integer(std::string_view text);
// Likewise, for a finite number.
[[nodiscard]] std::optional<double> parse_real(std::string_view text);

// `word` as a POSIX shell must be given it; unchanged where that is safe.
[[nodiscard]] std::string shell_quote(std::string_view word);
// The words that a shell would see, with no expansion. Throws InputError on an unclosed quote.
[[nodiscard]] std::vector<std::string> shell_split(std::string_view line);

// "unknown operator 'matmal'; did you mean 'matmul'? Known: conv2d, dense, matmul"
[[nodiscard]] std::string unknown_name(std::string_view kind, std::string_view name,
                                       const std::vector<std::string>& known);

} // namespace ridgeline
