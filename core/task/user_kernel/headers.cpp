#include "core/task/user_kernel/headers.h"

#include "core/base/error.h"
#include "core/base/files/file.h"
#include "core/base/text.h"

#include <set>

namespace ridgeline {
namespace {

namespace fs = std::filesystem;

class Follower {
public:
  std::vector<fs::path> folders;
  IncludedHeaders found;

  void add_from(const std::string& source, const fs::path& own_folder) {
    for (const std::string& line : split(source, '\n')) {
      const std::optional<std::string_view> name = included_name(line);
      if (!name || name->empty()) {
        found.is_complete = found.is_complete && !name;
        continue;
      }
      bool exists = add(own_folder / *name);
      for (const fs::path& folder : folders) {
        exists = add(folder / *name) || exists;
      }
      found.has_system_headers = found.has_system_headers || !exists;
    }
  }

private:
  // Gives whether there is such a file.
  bool add(const fs::path& path) {
    std::error_code ignored;
    if (!fs::is_regular_file(path, ignored)) {
      return false;
    }
    const fs::path real = fs::canonical(path, ignored);
    if (!spellings_.emplace(real, path.lexically_normal()).second) {
      return true;
    }
    try {
      const std::string text = read_file(path);
      found.files.push_back(SourceFile::whole(path, text));
      if (seen_.insert(real).second) {
        found.content += path.filename().string() + '\0' + text + '\0';
        found.paths.push_back(path);
        add_from(text, path.parent_path());
      }
    } catch (const InputError&) {
      found.is_complete = false;
    }
    return true;
  }

  std::set<fs::path> seen_;
  std::set<std::pair<fs::path, fs::path>> spellings_;
};

} // namespace

std::optional<std::string_view> included_name(std::string_view line) {
  std::string_view rest = trim(line);
  if (!rest.starts_with('#') || !(rest = trim(rest.substr(1))).starts_with("include")) {
    return std::nullopt;
  }
  rest = trim(rest.substr(7));
  const std::size_t end = rest.find_first_of("\">", 1);
  return end == std::string_view::npos || (rest[0] != '"' && rest[0] != '<') ? "" : rest.substr(1, end - 1);
}

void add_flag(std::vector<std::string>& flags, std::string word,
              const std::function<fs::path(const std::string&)>& locate) {
  if (!flags.empty() && flags.back() == "-I") {
    flags.pop_back();
    word.insert(0, "-I");
  }
  flags.push_back(word.starts_with("-I") && word.size() > 2 ? "-I" + locate(word.substr(2)).string() : word);
}

IncludedHeaders included_headers(const std::string& source, const std::vector<std::string>& flags) {
  Follower follower;
  for (const std::string& flag : flags) {
    if (flag.starts_with("-I")) {
      follower.folders.emplace_back(flag.substr(2));
    }
  }
  follower.add_from(source, follower.folders.empty() ? "." : follower.folders.front());
  return follower.found;
}

} // namespace ridgeline
