// Results go to stdout, and everything else to stderr.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ridgeline::cli {

// To stdout. Both throw WorkError if it cannot be written.
void print(std::string_view text);
void flush_results();

// To stderr, where a failure to write must not end a study.
void tell(std::string_view text);
// "ridgeline: MESSAGE", on one line.
void complain(std::string_view message);

// One line, with no characters that a terminal would obey.
[[nodiscard]] std::string printable(std::string_view text);

// Prints a JSON list as its items come, one on each line.
class JsonList {
public:
  void add(const std::string& item);
  void finish() const;

private:
  bool empty_ = true;
};

class Table {
public:
  // A heading that starts with '>' is of a column aligned to the right.
  explicit Table(std::vector<std::string> headings);

  void add(std::vector<std::string> row);
  void print() const;

private:
  std::string cells_; // Each ends with a line feed, which none holds.
  std::vector<std::size_t> widths_;
  std::vector<bool> right_;
};

} // namespace ridgeline::cli
