// Splits an index expression into tokens that remember where they stood, so that errors can point.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ridgeline::tensor {

struct Token {
  // A line break outside brackets comes as the symbol ";", unless the line ends in an operator.
  enum class Kind : std::uint8_t { name, number, symbol, end };
  Kind kind = Kind::end;
  std::string text;
  std::size_t position = 0; // In bytes.
};

// A cursor over the tokens. The text must outlive it.
class Lexer {
public:
  explicit Lexer(std::string_view text);

  [[nodiscard]] const Token& peek(std::size_t ahead = 0) const;
  const Token& take();
  // Takes the next token if it is this one.
  bool accept(std::string_view text);
  void expect(std::string_view text);

  // Both throw InputError.
  [[noreturn]] void fail(const Token& token, const std::string& message) const;
  [[noreturn]] void fail_expecting(std::string_view wanted) const;

private:
  std::string_view text_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
};

} // namespace ridgeline::tensor
