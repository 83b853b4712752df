#include "core/base/files/json_reader.h"

#include <fmt/core.h>
#include <rapidjson/reader.h>

#include <array>
#include <charconv>
#include <cmath>
#include <utility>

namespace ridgeline {
namespace {

constexpr int max_depth = 100;
constexpr std::int64_t max_nodes = 4'000'000;
// For a string or a number. RapidJSON's buffer grows by half at a time, so 16 MiB always fits.
constexpr std::size_t max_token_buffer_bytes = 24 << 20;

// std::from_chars reads the numbers, since RapidJSON 1.1 does not always give the nearest double, and stored
// fingerprints depend on the last bit. A comma may come last, as in an interrupted file that was closed by
// hand.
constexpr unsigned json_parse_flags = rapidjson::kParseStopWhenDoneFlag | rapidjson::kParseNanAndInfFlag |
                                      rapidjson::kParseNumbersAsStringsFlag |
                                      rapidjson::kParseTrailingCommasFlag;

struct TokenTooLong {};

struct TokenAllocator : rapidjson::CrtAllocator {
  void* Realloc(void* old, std::size_t old_bytes, std::size_t bytes) {
    if (bytes > max_token_buffer_bytes) {
      throw TokenTooLong();
    }
    void* const grown = CrtAllocator::Realloc(old, old_bytes, bytes);
    return grown != nullptr ? grown : throw std::bad_alloc();
  }
};

const char* json_error_cause(rapidjson::ParseErrorCode code) {
  switch (code) {
  case rapidjson::kParseErrorObjectMissName:
    return "expected a name in double quotes";
  case rapidjson::kParseErrorObjectMissColon:
    return "expected ':'";
  case rapidjson::kParseErrorObjectMissCommaOrCurlyBracket:
    return "expected ',' or '}'";
  case rapidjson::kParseErrorArrayMissCommaOrSquareBracket:
    return "expected ',' or ']'";
  case rapidjson::kParseErrorStringUnicodeEscapeInvalidHex:
    return "\\u needs four hexadecimal digits";
  case rapidjson::kParseErrorStringUnicodeSurrogateInvalid:
    return "a string has half of a surrogate pair";
  case rapidjson::kParseErrorStringEscapeInvalid:
  case rapidjson::kParseErrorStringMissQuotationMark:
    return "a string has an unknown escape or a control character";
  case rapidjson::kParseErrorNumberTooBig:
    return "a number is too large";
  case rapidjson::kParseErrorNumberMissFraction:
  case rapidjson::kParseErrorNumberMissExponent:
    return "expected a digit";
  default:
    return "expected a value";
  }
}

// Python writes a byte that is not UTF-8 as a lone low surrogate, which RapidJSON encodes as if it were a
// character.
void replace_lone_surrogates(std::string& text) {
  for (std::size_t at = text.find('\xed'); at != std::string::npos; at = text.find('\xed', at + 1)) {
    if (at + 2 < text.size() && (text[at + 1] & 0xf0) == 0xb0) {
      text.replace(at, 3, "\ufffd");
    }
  }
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
  reader.read(json);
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

void JsonReader::fail(std::string_view cause) const {
  fail_at(bytes_.offset(), cause);
}

[[gnu::noinline]] void JsonReader::fail_at(std::int64_t offset, std::string_view cause) const {
  const std::string line =
      bytes_.path().empty() ? "" : fmt::format("{}, line {}, ", bytes_.path().string(), line_);
  throw InputError(fmt::format("{}column {}: {}", line, offset - line_offset_ + 1, cause));
}

int JsonReader::skip_space() {
  while (true) {
    const int c = bytes_.peek();
    if (c != ' ' && c != '\n' && c != '\r' && c != '\t') {
      return c;
    }
    take();
  }
}

// These two run for every byte; the `import` benchmark earned their inlining.
[[gnu::always_inline]] inline int JsonReader::peek() {
  const int c = bytes_.peek();
  if (c == ByteStream::end) {
    cut_short(bytes_.path(), line_);
  }
  return c;
}

[[gnu::always_inline]] inline int JsonReader::take() {
  const int c = peek();
  bytes_.advance();
  if (c == '\n') {
    ++line_;
    line_offset_ = bytes_.offset();
  }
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
  std::string key = value().text;
  skip_space();
  if (peek() != ':') {
    fail("expected ':'");
  }
  bytes_.advance();
  return key;
}

Json JsonReader::value() {
  Json json;
  read(json);
  return json;
}

// RapidJSON's input stream. The end of the file throws CutShort.
class JsonReader::Input {
public:
  using Ch = char;

  explicit Input(JsonReader& reader) : reader_(reader) {}

  [[gnu::always_inline]] char Peek() { return static_cast<char>(reader_.peek()); }
  [[gnu::always_inline]] char Take() { return static_cast<char>(reader_.take()); }
  std::size_t Tell() { return reader_.bytes_.offset(); }

  // These are for parsing in place, and are never called.
  char* PutBegin() { return nullptr; }
  void Put(char) {}
  std::size_t PutEnd(char*) { return 0; }

private:
  JsonReader& reader_;
};

// RapidJSON's handler. It writes over the nodes that the tree already has, to use their memory again.
class JsonReader::TreeBuilder : public rapidjson::BaseReaderHandler<> {
public:
  TreeBuilder(JsonReader& reader, Json& root) : reader_(reader), next_(&root) {}

  bool Null() {
    add(Json::Kind::null).items.clear();
    return true;
  }

  bool Bool(bool value) {
    Json& json = add(Json::Kind::boolean);
    json.items.clear();
    json.integer = value ? 1 : 0;
    return true;
  }

  bool RawNumber(const char* first, rapidjson::SizeType size, bool) {
    Json& json = add(Json::Kind::integer);
    json.items.clear();
    const char* const last = first + size;
    if (const auto whole = std::from_chars(first, last, json.integer);
        whole.ec == std::errc() && whole.ptr == last) {
      json.real = static_cast<double>(json.integer);
      return true;
    }
    const auto real = std::from_chars(first, last, json.real);
    json.kind = Json::Kind::real;
    json.real = real.ec == std::errc() ? json.real : NAN;
    return real.ptr == last;
  }

  bool String(const char* text, rapidjson::SizeType size, bool) {
    Json& json = add(Json::Kind::text);
    json.items.clear();
    replace_lone_surrogates(json.text.append(text, size));
    return true;
  }

  bool Key(const char* text, rapidjson::SizeType size, bool) {
    next_ = &next_item();
    replace_lone_surrogates(next_->key.append(text, size));
    return true;
  }

  bool StartObject() { return open(Json::Kind::object); }
  bool StartArray() { return open(Json::Kind::list); }
  bool EndObject(rapidjson::SizeType count) { return EndArray(count); }
  bool EndArray(rapidjson::SizeType count) {
    open_[--depth_].json->items.resize(count);
    return true;
  }

private:
  struct Container {
    Json* json;
    std::size_t count; // Of the items that have been read.
  };

  Json& next_item() {
    auto& [json, count] = open_[depth_ - 1];
    Json& item = count++ < json->items.size() ? json->items[count - 1] : json->items.emplace_back();
    item.key.clear();
    return item;
  }

  Json& add(Json::Kind kind) {
    if (depth_ > max_depth || ++nodes_ > max_nodes) {
      reader_.fail_at(reader_.bytes_.offset() - 1, depth_ > max_depth ? "the values are nested too deeply"
                                                                      : "one value has too many parts");
    }
    Json& json = next_ != nullptr ? *std::exchange(next_, nullptr) : next_item();
    json.line = reader_.line_;
    json.kind = kind;
    json.integer = 0;
    json.real = 0;
    json.text.clear();
    return json;
  }

  bool open(Json::Kind kind) {
    Json& json = add(kind);
    open_[depth_++] = {&json, 0};
    return true;
  }

  JsonReader& reader_;
  Json* next_; // The root, or the member whose name was just read. Null in a list.
  std::array<Container, max_depth + 1> open_;
  int depth_ = 0;
  std::int64_t nodes_ = 0;
};

void JsonReader::read(Json& json) {
  Input input(*this);
  TreeBuilder builder(*this, json);
  TokenAllocator allocator;
  rapidjson::GenericReader<rapidjson::UTF8<>, rapidjson::UTF8<>, TokenAllocator> parser(&allocator);
  try {
    if (!parser.Parse<json_parse_flags>(input, builder).IsError()) {
      return;
    }
  } catch (const TokenTooLong&) {
    fail("a string is never closed, or a value is too long");
  }
  if (parser.GetParseErrorCode() == rapidjson::kParseErrorStringEscapeInvalid &&
      (peek() == '\n' || peek() == '\r')) {
    const std::int64_t line_end = bytes_.offset();
    // A torn last line that an editor has ended is still cut short.
    while (peek() <= ' ') {
      bytes_.advance();
    }
    fail_at(line_end, "a string is never closed");
  }
  fail_at(static_cast<std::int64_t>(parser.GetErrorOffset()), json_error_cause(parser.GetParseErrorCode()));
}

} // namespace ridgeline
