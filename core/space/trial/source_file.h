// A file that a user's kernel was read from. A study keeps them all, so that it outlives them.
#pragma once

#include <cstdint>
#include <string>

namespace ridgeline {

struct SourceFile {
  std::string path;
  std::string content;    // Of a data file, only the header that gives its type and shape.
  std::int64_t bytes = 0; // Of the whole file.

  [[nodiscard]] static SourceFile whole(const std::string& path, const std::string& content) {
    return {path, content, std::ssize(content)};
  }
  bool operator==(const SourceFile&) const = default;
};

} // namespace ridgeline
