#include "core/base/files/json_reader.h"

#include <fmt/core.h>
#include <utf8cpp/utf8.h>

#include <array>
#include <charconv>
#include <cmath>
#include <utility>

namespace ridgeline {
namespace {

constexpr int max_depth = 100;
constexpr std::int64_t max_nodes = 4'000'000;
constexpr std::size_t max_text_bytes = 16 << 20;
constexpr std::size_t max_word_bytes = 400;
constexpr std::size_t max_small_digits = 18;

bool is_in_word(int c) {
  return (c >= '0' && c <= '9') || c == '.' || c == '-' || c == '+' || (c >= 'a' && c <= 'z') ||
         (c >= 'A' && c <= 'Z');
}

[[noreturn, gnu::cold, gnu::noinline]] void cut_short(const std::filesystem::path& path, std::int64_t line) {
  throw CutShort(path.empty() ? "it is cut off"
                              : fmt::format("{}, line {}: the file ends too soon", path.string(), line));
}

void append_quoted(std::string& text, std::string_view raw) {
  text += '"';
  for (const char c : raw) {
    if (static_cast<unsigned char>(c) < ' ') {
      text += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      text.append(c == '"' || c == '\\' ? 1 : 0, '\\') += c;
    }
  }
  text += '"';
}

void append_json(std::string& text, const Json& json) {
  const bool is_object = json.kind == Json::Kind::object;
  switch (json.kind) {
  case Json::Kind::null:
    text += "null";
    break;
  case Json::Kind::boolean:
    text += json.integer != 0 ? "true" : "false";
    break;
  case Json::Kind::integer:
    text += std::to_string(json.integer);
    break;
  case Json::Kind::real:
    text += std::isnan(json.real)   ? "NaN"
            : std::isinf(json.real) ? (json.real < 0 ? "-Infinity" : "Infinity")
                                    : fmt::format("{}", json.real);
    break;
  case Json::Kind::text:
    append_quoted(text, json.text);
    break;
  default:
    text += is_object ? '{' : '[';
    for (const Json& item : json.items) {
      text += &item == json.items.data() ? "" : ", ";
      if (is_object) {
        append_quoted(text, item.key);
        text += ": ";
      }
      append_json(text, item);
    }
    text += is_object ? '}' : ']';
  }
}

} // namespace

const Json& Json::operator[](std::string_view name) const {
  static const Json none;
  for (const Json& item : items) {
    if (item.key == name) {
      return item;
    }
  }
  return none;
}

const Json& Json::at(std::size_t position) const {
  static const Json none;
  return position < items.size() ? items[position] : none;
}

std::string dump(const Json& json) {
  std::string text;
  append_json(text, json);
  return text;
}

void JsonReader::parse(std::string_view text, Json& json) {
  JsonReader reader(ByteStream::of_text(text));
  reader.read(json, 0);
  if (!reader.at_end()) {
    reader.fail("more text follows the JSON value");
  }
}

Json JsonReader::parse(std::string_view text) {
  Json json;
  parse(text, json);
  return json;
}

JsonReader::JsonReader(const std::filesystem::path& path, std::int64_t max_bytes) : bytes_(path, max_bytes) {
  if (bytes_.peek() == 0xff || bytes_.peek() == 0xfe) {
    fail("this looks like UTF-16; save the file as UTF-8");
  }
  for (const int mark : {0xef, 0xbb, 0xbf}) {
    if (bytes_.peek() == mark) {
      bytes_.advance();
    }
  }
}

[[gnu::noinline]] void JsonReader::fail(std::string_view cause) const {
  const std::string line =
      bytes_.path().empty() ? "" : fmt::format("{}, line {}, ", bytes_.path().string(), line_);
  throw InputError(fmt::format("{}column {}: {}", line, bytes_.offset() - line_offset_ + 1, cause));
}

int JsonReader::skip_space() {
  while (true) {
    const int c = bytes_.peek();
    if (c != ' ' && c != '\n' && c != '\r' && c != '\t') {
      return c;
    }
    bytes_.advance();
    if (c == '\n') {
      ++line_;
      line_offset_ = bytes_.offset();
    }
  }
}

int JsonReader::peek() {
  const int c = bytes_.peek();
  if (c == ByteStream::end) {
    cut_short(bytes_.path(), line_);
  }
  return c;
}

int JsonReader::take() {
  const int c = peek();
  bytes_.advance();
  return c;
}

bool JsonReader::enter(char bracket) {
  skip_space();
  opened_ = peek() == bracket;
  if (opened_) {
    bytes_.advance();
  }
  return opened_;
}

// A comma may come last, as it does in an interrupted file that someone has closed.
bool JsonReader::more(char closing) {
  skip_space();
  if (!std::exchange(opened_, false) && peek() != closing) {
    if (peek() != ',') {
      fail(fmt::format("expected ',' or '{}'", closing));
    }
    bytes_.advance();
    skip_space();
  }
  if (peek() != closing) {
    return true;
  }
  bytes_.advance();
  return false;
}

std::optional<std::string> JsonReader::next_key() {
  if (!more('}')) {
    return std::nullopt;
  }
  if (peek() != '"') {
    fail("expected a name in double quotes");
  }
  std::string key = read_text();
  skip_space();
  if (peek() != ':') {
    fail("expected ':'");
  }
  bytes_.advance();
  return key;
}

Json JsonReader::value() {
  Json json;
  nodes_ = 0;
  read(json, 0);
  return json;
}

// Its helpers are a few instructions each; the `import` benchmark earned their inlining.
[[gnu::flatten]] void JsonReader::read(Json& json, int depth) {
  if (depth > max_depth || ++nodes_ > max_nodes) {
    fail(depth > max_depth ? "the values are nested too deeply" : "one value has too many parts");
  }
  skip_space();
  json.line = line_;
  json.kind = Json::Kind::null;
  json.integer = 0;
  json.real = 0;
  json.text.clear();
  std::size_t count = 0;
  const auto next = [&]() -> Json& {
    return count++ < json.items.size() ? json.items[count - 1] : json.items.emplace_back();
  };
  if (const int first = peek(); first == '{' && enter('{')) {
    json.kind = Json::Kind::object;
    while (std::optional<std::string> key = next_key()) {
      Json& member = next();
      member.key = std::move(*key);
      read(member, depth + 1);
    }
  } else if (first == '[' && enter('[')) {
    json.kind = Json::Kind::list;
    while (next_item()) {
      Json& item = next();
      item.key.clear();
      read(item, depth + 1);
    }
  } else if (first == '"') {
    json.kind = Json::Kind::text;
    json.text = read_text();
  } else {
    read_word(json);
  }
  if (count < json.items.size()) {
    json.items.resize(count);
  }
}

void JsonReader::read_word(Json& json) {
  std::array<char, max_word_bytes> letters;
  std::size_t size = 0;
  int c = peek();
  std::int64_t small = 0; // Most words are a few digits.
  for (; c >= '0' && c <= '9' && size < max_small_digits; c = peek()) {
    small = small * 10 + (c - '0');
    letters[size++] = static_cast<char>(c);
    bytes_.advance();
  }
  if (size > 0 && !is_in_word(c)) {
    json.kind = Json::Kind::integer;
    json.integer = small;
    json.real = static_cast<double>(small);
    return;
  }
  for (; is_in_word(c) && size < letters.size(); c = peek()) {
    letters[size++] = static_cast<char>(c);
    bytes_.advance();
  }
  const std::string_view word(letters.data(), size);
  const char* last = word.data() + word.size();
  if (const auto whole = std::from_chars(word.data(), last, json.integer);
      whole.ec == std::errc() && whole.ptr == last) {
    json.kind = Json::Kind::integer;
    json.real = static_cast<double>(json.integer);
  } else if (const auto real = std::from_chars(word.data(), last, json.real);
             !word.empty() && real.ptr == last) {
    json.kind = Json::Kind::real;
    json.real = real.ec == std::errc() ? json.real : NAN;
  } else if (word == "true" || word == "false") {
    json.kind = Json::Kind::boolean;
    json.integer = word == "true" ? 1 : 0;
  } else if (word != "null") {
    fail(word.empty() ? "expected a value" : fmt::format("'{:.40}' is not a JSON value", word));
  }
}

std::string JsonReader::read_text() {
  std::string text;
  bytes_.advance();
  for (int c = take(); c != '"'; c = take()) {
    if (c == '\n' && at_end()) {
      peek(); // A torn last line that an editor has ended.
    }
    if (c == '\n' || text.size() > max_text_bytes) {
      fail("a string is never closed");
    }
    if (c == '\\') {
      read_escape(text);
    } else {
      text += static_cast<char>(c);
    }
  }
  return text;
}

[[gnu::noinline]] void JsonReader::read_escape(std::string& text) {
  const char c = static_cast<char>(take());
  if (const std::size_t at = std::string_view("\"\\/bfnrt").find(c); at != std::string_view::npos) {
    text += std::string_view("\"\\/\b\f\n\r\t")[at];
    return;
  }
  if (c != 'u') {
    fail("a string has an unknown escape");
  }
  std::uint32_t code = read_code_unit();
  if (code >= 0xd800 && code < 0xdc00 && peek() == '\\') {
    bytes_.advance();
    if (peek() != 'u') {
      utf8::append(0xfffd, std::back_inserter(text));
      read_escape(text);
      return;
    }
    bytes_.advance();
    code = 0x10000 + ((code & 0x3ff) << 10) + (read_code_unit() & 0x3ff);
  }
  utf8::append(code >= 0xd800 && code < 0xe000 ? 0xfffd : code, std::back_inserter(text));
}

std::uint32_t JsonReader::read_code_unit() {
  std::string digits;
  while (digits.size() < 4) {
    digits += static_cast<char>(take());
  }
  std::uint32_t code = 0;
  if (std::from_chars(digits.data(), digits.data() + 4, code, 16).ptr != digits.data() + 4) {
    fail("\\u needs four hexadecimal digits");
  }
  return code;
}

} // namespace ridgeline
