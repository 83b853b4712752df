// Finds the lines of a description among a source's comments, and takes each apart from left to right.
#pragma once

#include "core/space/formula.h"

namespace ridgeline {

// What is left of one line. Its members throw InputError, with the column.
class CommentLine {
public:
  // `text` is the part of `whole` that counts.
  CommentLine(const std::string& file, int number, std::string_view whole, std::string_view text);

  [[nodiscard]] int number() const { return number_; }
  // Of what comes next.
  [[nodiscard]] Place place() const;
  [[nodiscard]] std::string_view rest() const;
  [[noreturn]] void fail(const std::string& message) const;

  // `what` is what a message says was expected.
  std::string name(std::string_view what);
  // A word or a sign, if it comes next.
  bool take(std::string_view word);
  void need(std::string_view word);
  void need_end() const;
  // A text in quotes, if one comes next.
  std::optional<std::string> quoted();
  // Takes all up to `word` where it stands outside brackets and quotes, or else to the end.
  CommentLine until(std::string_view word);
  [[nodiscard]] Formula formula(const Scope& scope) const { return {rest(), place(), scope}; }

private:
  void advance(std::size_t length);

  Place place_; // Its column is that of what comes next.
  std::size_t end_ = 0;
  int number_ = 0;
};

// Each "// ridgeline: ..." line, and each line of a comment that opens with "/* ridgeline". The colon may be
// left out before one of `words`, which are those that start a line of a description.
[[nodiscard]] std::vector<CommentLine> comment_lines(const std::string& file, std::string_view source,
                                                     const std::vector<std::string>& words);

} // namespace ridgeline
