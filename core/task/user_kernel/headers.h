// The headers that a kernel's source includes from its own include paths. They decide its code as much as the
// source does, so both the build cache and a study's fingerprint count them.
#pragma once

#include "core/space/trial/source_file.h"

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace ridgeline {

struct IncludedHeaders {
  std::string content; // Each one's name and text.
  std::vector<std::filesystem::path> paths;
  std::vector<SourceFile> files;   // Once for each path by which it is reached, through links too.
  bool is_complete = true;         // False if a macro names a header, or one cannot be read.
  bool has_system_headers = false; // Some are in none of the folders.
};

// The header that a line includes, as a view of that line. Empty text if a macro names it, and nothing if the
// line is no #include.
[[nodiscard]] std::optional<std::string_view> included_name(std::string_view line);

// Appends a word of a command line. `-I FOLDER` becomes one flag, whose folder has gone through `locate`.
void add_flag(std::vector<std::string>& flags, std::string word,
              const std::function<std::filesystem::path(const std::string&)>& locate);

// Every match in every -I folder counts, whatever the conditions around its #include.
[[nodiscard]] IncludedHeaders included_headers(const std::string& source,
                                               const std::vector<std::string>& flags);

} // namespace ridgeline
