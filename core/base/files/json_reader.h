// Reads JSON as Python writes it, a piece at a time. A caller walks the outer containers and takes each
// record as a small tree, so a large file is never held whole, and one that was cut off keeps its whole
// records.
//
// It is hand-written because a version on RapidJSON 1.1's SAX reader took 1.4 to 2 times as long on real logs
// and caches, and was no shorter: that reader cannot pause between records. It also refuses `nan`, `inf`,
// `1e999` and raw tabs, which files have.
#pragma once

#include "core/base/error.h"
#include "core/base/files/byte_stream.h"

#include <optional>
#include <string>
#include <string_view>

namespace ridgeline {

struct Json {
  enum class Kind : std::uint8_t { null, boolean, integer, real, text, list, object };

  Kind kind = Kind::null;
  std::int64_t integer = 0; // Of an integer or a boolean.
  double real = 0;          // Of either kind of number.
  std::string text;
  std::string key;         // Its name, if it is a member of an object.
  std::vector<Json> items; // Of a list or an object.
  std::int64_t line = 0;   // Where it starts.

  [[nodiscard]] bool is_number() const { return kind == Kind::integer || kind == Kind::real; }
  // A null value if there is no such member.
  [[nodiscard]] const Json& operator[](std::string_view name) const;
  // Likewise, by position.
  [[nodiscard]] const Json& at(std::size_t position) const;
};

// On one line, and spelt as Python spells it.
[[nodiscard]] std::string dump(const Json& json);

// The file ended inside a value.
class CutShort : public InputError {
public:
  using InputError::InputError;
};

// Throws InputError, with the line and the column.
class JsonReader {
public:
  explicit JsonReader(const std::filesystem::path& path, std::int64_t max_bytes = max_file_bytes);
  // A text that is one list or object. Its errors have only the column.
  [[nodiscard]] static Json parse(std::string_view text);
  // The same, into a tree whose memory it uses again.
  static void parse(std::string_view text, Json& json);

  // Steps into the next value if it opens with this bracket.
  [[nodiscard]] bool enter(char bracket);
  // In an object: the next member's name, after which its value must be read. Empty at the closing bracket.
  [[nodiscard]] std::optional<std::string> next_key();
  // In a list: whether another item follows.
  [[nodiscard]] bool next_item() { return more(']'); }
  [[nodiscard]] Json value();
  [[nodiscard]] bool at_end() { return skip_space() == ByteStream::end; }

  [[noreturn]] void fail(std::string_view cause) const;

private:
  explicit JsonReader(ByteStream bytes) : bytes_(std::move(bytes)) {}

  int skip_space();
  int peek();
  int take();
  bool more(char closing);
  void read(Json& json, int depth);
  void read_word(Json& json);
  std::string read_text();
  void read_escape(std::string& text);
  std::uint32_t read_code_unit();

  ByteStream bytes_;
  std::int64_t line_ = 1;
  std::int64_t line_offset_ = 0;
  std::int64_t nodes_ = 0; // In the value being read.
  bool opened_ = false;    // The last thing read was an opening bracket.
};

} // namespace ridgeline
