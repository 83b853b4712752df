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
std::size_t width_of(const std::string& text) {
  return std::ranges::count_if(text, [](unsigned char c) { return (c & 0xc0) != 0x80; });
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
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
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
  add(std::move(headings));
}

void Table::add(std::vector<std::string> row) {
  row.resize(right_.size());
  std::ranges::transform(row, row.begin(), printable);
  rows_.push_back(std::move(row));
}

void Table::print() const {
  std::vector<std::size_t> widths(right_.size());
  for (const auto& row : rows_) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], width_of(row[column]));
    }
  }
  for (const auto& row : rows_) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string gap(widths[column] - width_of(row[column]), ' ');
      line += (right_[column] ? gap + row[column] : row[column] + gap) + "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    cli::print(line + "\n");
  }
}

} // namespace ridgeline::cli
