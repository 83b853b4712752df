// The headers that a kernel's source includes from its own include paths. They decide its code as much as the
// source does, so both the build cache and a study's fingerprint count them.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace ridgeline {

struct IncludedHeaders {
  std::string content; // Each one's name and text.
  std::vector<std::filesystem::path> paths;
  bool is_complete = true; // False if a macro names a header, or one cannot be read.
};

// Appends a word of a command line. `-I FOLDER` becomes one flag, whose folder has gone through `locate`.
void add_flag(std::vector<std::string>& flags, std::string word,
              const std::function<std::filesystem::path(const std::string&)>& locate);

// Every match in every -I folder counts, whatever the conditions around its #include.
[[nodiscard]] IncludedHeaders included_headers(const std::string& source,
                                               const std::vector<std::string>& flags);

} // namespace ridgeline
