#include "core/compiler/tensor/lexer.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace ridgeline::tensor {
namespace {

constexpr std::array<std::string_view, 9> pairs{"+=", "*=", "<=", ">=", "==", "!=", "&&", "||", ">>"};

bool continues_character(char c) {
  return (static_cast<unsigned char>(c) & 0xc0) == 0x80;
}

} // namespace

Lexer::Lexer(std::string_view text) : text_(text) {
  const auto at = [&](std::size_t i) { return i < text.size() ? text[i] : '\0'; };
  int depth = 0;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end) {
    const auto skip = [&](auto belongs) {
      while (belongs(at(end))) {
        ++end;
      }
    };
    const char c = text[start];
    end = start + 1;
    Token token{.kind = Token::Kind::symbol, .position = start};
    if (c == '\n' && depth == 0 && !tokens_.empty() &&
        (tokens_.back().kind != Token::Kind::symbol || tokens_.back().text == "]" ||
         tokens_.back().text == ")")) {
      tokens_.push_back({Token::Kind::symbol, ";", start});
    }
    if (c == ' ' || c == '\t' || c == '\r' || c == '\n') {
      continue;
    }
    if (starts_name(c)) {
      token.kind = Token::Kind::name;
      skip(is_in_name);
    } else if (is_digit(c) || (c == '.' && is_digit(at(end)))) {
      token.kind = Token::Kind::number;
      skip([](char next) { return is_digit(next) || next == '.'; });
      const std::size_t digit = end + (at(end + 1) == '-' || at(end + 1) == '+' ? 2 : 1);
      if ((at(end) == 'e' || at(end) == 'E') && is_digit(at(digit))) {
        end = digit;
        skip(is_digit);
      }
    } else if (std::ranges::count(pairs, text.substr(start, 2)) > 0) {
      ++end;
    } else if (std::string_view("[]()+-*/%,;=<>!&").find(c) == std::string_view::npos) {
      skip(continues_character);
      const bool printable = static_cast<unsigned char>(c) >= ' ';
      fail(token, printable ? fmt::format("'{}' has no meaning in an index expression",
                                          text.substr(start, end - start))
                            : "a control character has no meaning in an index expression");
    }
    depth += c == '[' || c == '(' ? 1 : c == ']' || c == ')' ? -1 : 0;
    token.text = text.substr(start, end - start);
    tokens_.push_back(std::move(token));
  }
  tokens_.push_back({.position = text.size()});
}

const Token& Lexer::peek(std::size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const Token& Lexer::take() {
  const Token& token = peek();
  ++next_;
  return token;
}

bool Lexer::accept(std::string_view text) {
  const bool found = peek().text == text;
  next_ += found ? 1 : 0;
  return found;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) {
    fail_expecting(fmt::format("'{}'", text));
  }
}

void Lexer::fail(const Token& token, const std::string& message) const {
  const std::string_view before = text_.substr(0, token.position);
  const std::size_t start = before.rfind('\n') + 1;
  const auto line = std::ranges::count(before, '\n') + 1;
  const bool one_line = text_.find('\n') == std::string_view::npos;
  throw InputError({.source = one_line ? "--expr" : fmt::format("--expr, line {}", line),
                    .line = std::string(text_.substr(start, text_.find('\n', start) - start)),
                    .column = token.position - start + 1},
                   message);
}

void Lexer::fail_expecting(std::string_view wanted) const {
  const Token& token = peek();
  const bool at_end = token.kind == Token::Kind::end || text_[token.position] == '\n';
  fail(token, fmt::format("expected {}, but found {}", wanted, at_end ? "the end" : "'" + token.text + "'"));
}

} // namespace ridgeline::tensor
