#include "core/explain/listing/diff.h"

#include "core/base/text.h"
#include "core/explain/listing/matching.h"

#include <algorithm>

namespace ridgeline::analysis {
namespace {

constexpr std::size_t context_lines = 3;
// Up to this many lines, a listing is shown whole.
constexpr std::size_t short_listing = 60;

// The length of the name that a compiler numbered, if `rest` starts with one: %12, %f3, .LBB0_4, 0x01f0, 12:
std::size_t numbered_name(std::string_view rest, bool starts_line) {
  const auto span = [&](std::size_t from, const char* allowed) {
    return std::min(rest.find_first_not_of(allowed, from), rest.size());
  };
  if (rest.starts_with('%')) {
    const std::size_t letters = span(1, "fdrps");
    return letters < rest.size() && is_digit(rest[letters]) ? span(letters, "0123456789") : 0;
  }
  return rest.starts_with(".LBB")     ? span(4, "0123456789_")
         : rest.starts_with("$L__BB") ? span(6, "0123456789_")
         : rest.starts_with("0x")     ? span(2, "0123456789abcdef")
         : starts_line                ? span(0, "0123456789")
                                      : 0;
}

std::vector<std::size_t> keys_of(const std::vector<std::string>& lines) {
  std::vector<std::size_t> keys;
  for (const std::string& line : lines) {
    std::string key;
    for (std::size_t at = 0; at < line.size();) {
      const std::size_t skipped = numbered_name(std::string_view(line).substr(at), at == 0);
      if (line[at] != ' ' && line[at] != '\t') {
        key += skipped > 0 ? '#' : line[at];
      }
      at += std::max<std::size_t>(skipped, 1);
    }
    keys.push_back(std::hash<std::string>()(key));
  }
  return keys;
}

std::vector<std::string> lines_of(const std::string& text) {
  return split(text.ends_with('\n') ? text.substr(0, text.size() - 1) : text, '\n');
}

} // namespace

std::string diff_listings(const std::string& before, const std::string& after) {
  const std::vector<std::string> old_lines = lines_of(before);
  const std::vector<std::string> new_lines = lines_of(after);
  auto matches = common_positions(keys_of(old_lines), keys_of(new_lines));
  matches.emplace_back(old_lines.size(), new_lines.size());
  std::vector<std::string> lines;
  std::vector<std::size_t> changes;
  std::size_t old_at = 0;
  std::size_t new_at = 0;
  for (const auto& [old_match, new_match] : matches) {
    while (old_at < old_match || new_at < new_match) {
      changes.push_back(lines.size());
      lines.push_back(old_at < old_match ? "-" + old_lines[old_at++] : "+" + new_lines[new_at++]);
    }
    if (new_at < new_lines.size()) {
      lines.push_back(" " + new_lines[new_at++]);
      ++old_at;
    }
  }
  const std::size_t context = lines.size() <= short_listing ? lines.size() : context_lines;
  std::string text;
  std::size_t next = 0;
  for (const std::size_t change : changes) {
    if (change > next + context) {
      text += "@@\n";
      next = change - context;
    }
    for (; next < std::min(change + context + 1, lines.size()); ++next) {
      text += lines[next] + "\n";
    }
  }
  return text;
}

} // namespace ridgeline::analysis
