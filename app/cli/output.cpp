#include "app/cli/output.h"

#include "core/base/error.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

namespace ridgeline::cli {
namespace {

[[noreturn]] void fail_to_write() {
  throw WorkError(std::string("cannot write the results: ") + std::strerror(errno));
}

// In characters: UTF-8's continuation bytes take no room.
std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char c) { return (c & 0xc0) != 0x80; });
}

void blank_controls(std::string& text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
}

} // namespace

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) {
    fail_to_write();
  }
}

void flush_results() {
  if (std::fflush(stdout) != 0) {
    fail_to_write();
  }
}

void tell(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void complain(std::string_view message) {
  tell("ridgeline: " + printable(message) + "\n");
}

std::string printable(std::string_view text) {
  std::string line(text);
  blank_controls(line);
  return line;
}

void JsonList::add(const std::string& item) {
  print((empty_ ? "[\n" : ",\n") + item);
  empty_ = false;
}

void JsonList::finish() const {
  print(empty_ ? "[]\n" : "\n]\n");
}

Table::Table(std::vector<std::string> headings) {
  for (std::string& heading : headings) {
    right_.push_back(heading.starts_with('>'));
    heading.erase(0, right_.back() ? 1 : 0);
  }
  widths_.resize(headings.size());
  add(std::move(headings));
}

void Table::add(std::vector<std::string> row) {
  row.resize(right_.size());
  for (std::size_t column = 0; column < row.size(); ++column) {
    blank_controls(row[column]);
    widths_[column] = std::max(widths_[column], width_of(row[column]));
    cells_.append(row[column]) += '\n';
  }
}

void Table::print() const {
  std::string line;
  for (std::string_view rest = cells_; !rest.empty();) {
    line.clear();
    for (std::size_t column = 0; column < widths_.size(); ++column) {
      const std::string_view cell = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(cell.size() + 1);
      const std::size_t start = line.size();
      const std::size_t gap = widths_[column] - width_of(cell);
      line.resize(start + gap + cell.size() + 2, ' ');
      cell.copy(&line[start + (right_[column] ? gap : 0)], cell.size());
    }
    line.erase(line.find_last_not_of(' ') + 1);
    cli::print(line += '\n');
  }
}

} // namespace ridgeline::cli
