#include "core/profiler/trace/loose_json.h"

#include "core/base/text.h"
#include "core/profiler/trace/texts.h"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <emmintrin.h>

namespace ridgeline::trace {
namespace {

// The first of `Wanted` from `at` on, or `end`. Sixteen bytes at a time is what the import benchmark needs.
template <char... Wanted>
const char* find_any(const char* at, const char* end) {
  for (; end - at >= 16; at += 16) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(at));
    if (const int found = _mm_movemask_epi8((_mm_cmpeq_epi8(bytes, _mm_set1_epi8(Wanted)) | ...));
        found != 0) {
      return at + __builtin_ctz(found);
    }
  }
  while (at < end && ((*at != Wanted) && ...)) {
    ++at;
  }
  return at;
}

bool ends_value(char c) {
  return c == ',' || c == '}' || c == ']' || c == ':';
}

std::optional<std::uint32_t> code_unit(std::string_view escape) {
  std::uint32_t unit = 0;
  return escape.size() >= 6 && escape.starts_with("\\u") &&
                 std::from_chars(&escape[2], &escape[2] + 4, unit, 16).ptr == &escape[2] + 4
             ? std::optional(unit)
             : std::nullopt;
}

// Gives how much of `escape` it used. A backslash that starts no escape stands for itself.
std::size_t read_escape(std::string_view escape, std::string& text) {
  if (const std::optional<std::uint32_t> unit = code_unit(escape)) {
    const std::optional<std::uint32_t> low = *unit >> 10 == 0x36 ? code_unit(escape.substr(6)) : std::nullopt;
    const bool is_pair = low && *low >> 10 == 0x37;
    append_utf8(text, is_pair ? 0x10000 + ((*unit & 0x3ff) << 10) + (*low & 0x3ff) : *unit);
    return is_pair ? 12 : 6;
  }
  const std::size_t known =
      escape.size() > 1 ? std::string_view("\"\\/bfnrt").find(escape[1]) : std::string_view::npos;
  text += known == std::string_view::npos ? '\\' : "\"\\/\b\f\n\r\t"[known];
  return known == std::string_view::npos ? 1 : 2;
}

} // namespace

// A quote ends a text only where something that may follow a value comes next.
bool LooseJson::skip_text() {
  for (++at_; (at_ = find_any<'"', '\\'>(at_, end_)) < end_;) {
    if (*at_++ == '\\') {
      at_ += at_ < end_ && !literal_backslashes_ ? 1 : 0;
      continue;
    }
    const char* after = at_;
    if (const char next = peek(); ends_value(next) || at_ == end_) {
      at_ = after;
      return true;
    }
  }
  return false;
}

std::string_view LooseJson::value() {
  const char first = peek();
  const char* start = at_;
  if (first == '"') {
    return skip_text() ? std::string_view(start, at_) : std::string_view();
  }
  if (first != '{' && first != '[') {
    while (at_ < end_ && !ends_value(*at_) && static_cast<unsigned char>(*at_) > ' ') {
      ++at_;
    }
    return {start, at_};
  }
  for (std::int64_t depth = 0; (at_ = find_any<'"', '{', '}', '[', ']'>(at_, end_)) < end_;) {
    if (*at_ == '"') {
      skip_text();
    } else if (const char bracket = *at_++; bracket == '{' || bracket == '[') {
      ++depth;
    } else if (--depth == 0) {
      return {start, at_};
    }
  }
  return {};
}

std::string_view unquoted(std::string_view value, std::string& room) {
  std::string_view rest = bare(value);
  if (rest.find('\\') == std::string_view::npos) {
    return rest;
  }
  room.clear();
  for (std::size_t at = rest.find('\\'); at != std::string_view::npos; at = rest.find('\\')) {
    room += rest.substr(0, at);
    rest.remove_prefix(at + read_escape(rest.substr(at), room));
  }
  return room += rest;
}

std::string unquoted(std::string_view value) {
  std::string room;
  return std::string(unquoted(value, room));
}

std::optional<std::int64_t> nanoseconds(std::string_view value) {
  const std::string_view text = bare(value);
  const bool negative = text.starts_with('-');
  __uint128_t digits = 0;
  int count = 0;
  std::int64_t scale = 3;
  bool in_fraction = false;
  std::size_t at = negative ? 1 : 0;
  for (; at < text.size() && (is_digit(text[at]) || (text[at] == '.' && !in_fraction)); ++at) {
    if (text[at] == '.') {
      in_fraction = true;
    } else if (++count <= 36) {
      digits = digits * 10 + (text[at] - '0');
      scale -= in_fraction ? 1 : 0;
    } else {
      scale += in_fraction ? 0 : 1;
    }
  }
  if (at < text.size()) {
    const std::string_view power = text.substr(at + (text.substr(at + 1).starts_with('+') ? 2 : 1));
    const std::optional<std::int64_t> exponent =
        (text[at] | 0x20) == 'e' ? parse_integer(power) : std::nullopt;
    if (!exponent) {
      return std::nullopt;
    }
    scale += std::clamp<std::int64_t>(*exponent, -99, 99);
  }
  for (; scale < 0; ++scale) {
    digits = (digits + (scale == -1 ? 5 : 0)) / 10;
  }
  for (; scale > 0 && digits <= INT64_MAX; --scale) {
    digits *= 10;
  }
  if (count == 0 || digits > INT64_MAX) {
    return std::nullopt;
  }
  return negative ? -static_cast<std::int64_t>(digits) : static_cast<std::int64_t>(digits);
}

std::string_view member(std::string_view object, std::string_view key) {
  std::string_view found;
  LooseJson(object).members(
      [&](std::string_view name, std::string_view value) { found = name == key ? value : found; });
  return found;
}

std::string json_text(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : is_utf8(text) ? std::string(text) : valid_utf8(text)) {
    if (static_cast<unsigned char>(c) < ' ') {
      quoted += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      quoted.append(c == '"' || c == '\\' ? 1 : 0, '\\').push_back(c);
    }
  }
  return quoted + '"';
}

} // namespace ridgeline::trace
