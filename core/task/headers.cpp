#include "core/task/headers.h"

#include "core/base/error.h"
#include "core/base/file.h"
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
      std::string_view rest = trim(line);
      if (!rest.starts_with('#') || !(rest = trim(rest.substr(1))).starts_with("include")) {
        continue;
      }
      rest = trim(rest.substr(7));
      const std::size_t end = rest.find_first_of("\">", 1);
      if (end == std::string_view::npos || (rest[0] != '"' && rest[0] != '<')) {
        found.is_complete = false;
        continue;
      }
      const fs::path name = rest.substr(1, end - 1);
      add(own_folder / name);
      for (const fs::path& folder : folders) {
        add(folder / name);
      }
    }
  }

private:
  void add(const fs::path& path) {
    std::error_code ignored;
    if (!fs::is_regular_file(path, ignored) || !seen_.insert(fs::canonical(path, ignored)).second) {
      return;
    }
    try {
      const std::string text = read_file(path);
      found.content += path.filename().string() + '\0' + text + '\0';
      found.paths.push_back(path);
      add_from(text, path.parent_path());
    } catch (const InputError&) {
      found.is_complete = false;
    }
  }

  std::set<fs::path> seen_;
};

} // namespace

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
