#include "core/task/user_kernel/comment_lines.h"

#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace ridgeline {
namespace {

constexpr std::size_t npos = std::string_view::npos;

bool is_word_at(std::string_view text, std::size_t at, std::string_view word) {
  const std::size_t end = at + word.size();
  return text.substr(at).starts_with(word) &&
         (!is_in_name(word[0]) ||
          ((at == 0 || !is_in_name(text[at - 1])) && (end == text.size() || !is_in_name(text[end]))));
}

// The quote that is open after `c`, or 0.
char quote_after(char open, char c) {
  return open == 0 && (c == '"' || c == '\'') ? c : c == open ? '\0' : open;
}

// Outside brackets and quotes.
std::size_t find_outside(std::string_view text, std::string_view word) {
  int depth = 0;
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (quote != 0 || c == '"' || c == '\'') {
      quote = quote_after(quote, c);
    } else if (depth <= 0 && is_word_at(text, at, word)) {
      return at;
    } else {
      depth += c == '(' || c == '[' ? 1 : c == ')' || c == ']' ? -1 : 0;
    }
  }
  return text.size();
}

// Editors and web pages put these where a space was typed. Text in quotes keeps them.
std::string with_plain_spaces(std::string_view line) {
  static constexpr std::array spaces{"\u00a0", "\u2002", "\u2003", "\u2007", "\u2009",
                                     "\u200b", "\u202f", "\u3000", "\ufeff"};
  std::string plain;
  for (char quote = 0; !line.empty();) {
    const auto space = std::ranges::find_if(spaces, [&](const char* each) { return line.starts_with(each); });
    const bool is_space = quote == 0 && space != spaces.end();
    plain += is_space ? ' ' : line[0];
    quote = quote_after(quote, line[0]);
    line.remove_prefix(is_space ? std::string_view(*space).size() : 1);
  }
  return plain;
}

// From the line's first comment on. Empty if it has none, or continues a comment of another kind.
std::string_view comment_in(std::string_view line) {
  char quote = 0;
  for (std::size_t at = 0; at < line.size() && !line.starts_with('*');
       quote = quote_after(quote, line[at++])) {
    if (quote == 0 && (line.substr(at, 2) == "//" || line.substr(at, 2) == "/*")) {
      return line.substr(at);
    }
  }
  return {};
}

// With no colon, a comment may only be about Ridgeline: "ridgeline tune blur.c n=64", "Ridgeline kernel for
// blurs".
bool reads_as_description(std::string_view text, bool is_capitalised, const std::vector<std::string>& words) {
  const std::string_view first(text.begin(), std::ranges::find_if_not(text, is_in_name));
  const bool is_known = std::ranges::count(words, first) > 0;
  // The second test lets a misspelt word through, to be reported.
  return is_capitalised ? is_known && text.find_first_of("=<>[") != npos
                        : is_known || find_outside(text, " = ") < text.size();
}

// What follows the name "ridgeline" at the start of a comment.
std::optional<std::string_view> after_mark(std::string_view comment, const std::vector<std::string>& words) {
  const std::string_view text = comment.substr(std::min(comment.find_first_not_of("/*! \t"), comment.size()));
  if (!is_word_at(text, 0, "ridgeline") && !is_word_at(text, 0, "Ridgeline") &&
      !is_word_at(text, 0, "RIDGELINE")) {
    return std::nullopt;
  }
  const std::string_view rest = trim(text.substr(9));
  for (const std::string_view colon : {":", "\uff1a"}) {
    if (rest.starts_with(colon) && !rest.starts_with("::")) {
      return rest.substr(colon.size());
    }
  }
  return (rest.empty() && comment.starts_with("/*")) ||
                 reads_as_description(rest.substr(0, rest.find("*/")), text[0] == 'R', words)
             ? std::optional(rest)
             : std::nullopt;
}

} // namespace

CommentLine::CommentLine(const std::string& file, int number, std::string_view whole, std::string_view text)
    : place_{fmt::format("{}, line {}", file, number), std::string(whole),
             static_cast<std::size_t>(text.data() - whole.data()) + 1},
      end_(place_.column - 1 + text.size()), number_(number) {
  advance(0);
}

Place CommentLine::place() const {
  return place_;
}

std::string_view CommentLine::rest() const {
  return trim(std::string_view(place_.line).substr(0, end_).substr(place_.column - 1));
}

void CommentLine::fail(const std::string& message) const {
  throw InputError(place_, message);
}

void CommentLine::advance(std::size_t length) {
  place_.column = std::min(place_.line.find_first_not_of(" \t", place_.column - 1 + length), end_) + 1;
}

std::string CommentLine::name(std::string_view what) {
  const std::string_view text = rest();
  if (text.empty() || !starts_name(text[0])) {
    fail(fmt::format("expected {}", what));
  }
  std::string word(text.begin(), std::ranges::find_if_not(text, is_in_name));
  advance(word.size());
  return word;
}

bool CommentLine::take(std::string_view word) {
  const bool found = is_word_at(rest(), 0, word);
  advance(found ? word.size() : 0);
  return found;
}

void CommentLine::need(std::string_view word) {
  if (!take(word)) {
    fail(fmt::format("expected '{}'", word));
  }
}

void CommentLine::need_end() const {
  if (!rest().empty()) {
    fail(fmt::format("expected the end of the line, and found '{}'", rest()));
  }
}

std::optional<std::string> CommentLine::quoted() {
  const std::string_view text = rest();
  if (!text.starts_with('"') && !text.starts_with('\'')) {
    return std::nullopt;
  }
  const std::size_t end = text.find(text[0], 1);
  if (end == npos) {
    fail("this text has no closing quote");
  }
  advance(end + 1);
  return std::string(text.substr(1, end - 1));
}

CommentLine CommentLine::until(std::string_view word) {
  const std::size_t length = find_outside(rest(), word);
  CommentLine part = *this;
  part.end_ = place_.column - 1 + length;
  advance(length);
  return part;
}

std::vector<CommentLine> comment_lines(const std::string& file, std::string_view source,
                                       const std::vector<std::string>& words) {
  std::vector<CommentLine> lines;
  bool in_block = false;
  int number = 0;
  for (const std::string& typed : split(source, '\n')) {
    ++number;
    const std::string whole = with_plain_spaces(typed);
    std::optional<std::string_view> text = trim(whole);
    if (in_block) {
      text->remove_prefix(text->starts_with('*') && !text->starts_with("*/") ? 1 : 0);
    } else {
      const std::string_view comment = comment_in(*text);
      if (text = after_mark(comment, words); !text) {
        continue;
      }
      in_block = comment.starts_with("/*");
    }
    if (const std::size_t end = text->find("*/"); in_block && end != npos) {
      text = text->substr(0, end);
      in_block = false;
    }
    if (text = trim(text->substr(0, find_outside(*text, "#"))); !text->empty()) {
      lines.emplace_back(file, number, whole, *text);
    }
  }
  return lines;
}

} // namespace ridgeline
