// Scans JSON as profilers really write it: with raw control characters, bare backslashes and quotes in texts,
// and numbers of any size. It builds nothing and copies nothing, which is what loads a gigabyte in seconds.
// It stays hand-written because RapidJSON refuses such texts; this reads them at 270 MB/s in the `load`
// benchmark.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ridgeline::trace {

class LooseJson {
public:
  // With `literal_backslashes`, a backslash never hides a quote, as in "C:\folder\".
  explicit LooseJson(std::string_view text, bool literal_backslashes = false)
      : at_(text.data()), end_(text.data() + text.size()), literal_backslashes_(literal_backslashes) {}

  [[nodiscard]] const char* position() const { return at_; }
  // The text ended where more was needed.
  [[nodiscard]] bool ran_out() const { return at_ >= end_; }

  // The next byte that is not white space, or 0 at the end.
  char peek() {
    while (at_ < end_ && static_cast<unsigned char>(*at_) <= ' ') {
      ++at_;
    }
    return at_ < end_ ? *at_ : '\0';
  }
  bool take(char wanted) { return peek() == wanted && ++at_ != nullptr; }

  // The next value as it is written, quotes and brackets included. Empty if there is no whole one.
  std::string_view value();

  // Calls `visit(key without its quotes, value)` for each member of the next object. False if that is not
  // whole.
  template <typename Visit>
  bool members(Visit visit) {
    if (!take('{')) {
      return false;
    }
    while (!take('}')) {
      const std::string_view key = peek() == '"' ? value() : std::string_view();
      const std::string_view held = !key.empty() && take(':') ? value() : std::string_view();
      if (held.empty() || (!take(',') && peek() != '}')) {
        return false;
      }
      visit(key.substr(1, key.size() - 2), held);
    }
    return true;
  }

  // Calls `visit(value)` for each item of the next list.
  template <typename Visit>
  void items(Visit visit) {
    for (bool more = take('['); more && peek() != ']'; more = take(',')) {
      if (const std::string_view item = value(); !item.empty()) {
        visit(item);
      }
    }
  }

private:
  bool skip_text();

  const char* at_;
  const char* end_;
  bool literal_backslashes_;
};

// Each takes a value as it is written.

// Without its quotes, if it has any. Escapes stay.
[[nodiscard]] inline std::string_view bare(std::string_view value) {
  return value.size() >= 2 && value.front() == '"' ? value.substr(1, value.size() - 2) : value;
}
// The same with its escapes read. It is in `room` only if there were any.
[[nodiscard]] std::string_view unquoted(std::string_view value, std::string& room);
[[nodiscard]] std::string unquoted(std::string_view value);
// Microseconds, read from their digits into nanoseconds, since a double cannot hold those from 1970. Quotes
// are allowed. Empty if it is no number, or too large.
[[nodiscard]] std::optional<std::int64_t> nanoseconds(std::string_view value);
// The member of an object; empty if there is none.
[[nodiscard]] std::string_view member(std::string_view object, std::string_view key);

// `text` as a valid JSON string.
[[nodiscard]] std::string json_text(std::string_view text);

} // namespace ridgeline::trace
