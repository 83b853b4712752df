#include "core/task/user_kernel/restored_kernel.h"

#include "core/base/files/file.h"
#include "core/base/text.h"
#include "core/task/user_kernel/comment_reader.h"
#include "core/task/user_kernel/headers.h"
#include "core/task/user_kernel/t1/t1.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace ridgeline {
namespace {

namespace fs = std::filesystem;

// A library may come from anyone, so no part of a path may climb out of the root.
fs::path place_in(const Root& root, const fs::path& path) {
  const fs::path below = path.relative_path().lexically_normal();
  if (!path.is_absolute() || below.empty() || *below.begin() == "..") {
    throw InputError(
        fmt::format("the study has a source file at '{}', which is not a full path", path.string()));
  }
  return root->path() / path.relative_path();
}

// Points each #include of a stored file's full path at its copy.
std::string with_includes_in(const Root& root, const std::string& text,
                             const std::vector<SourceFile>& files) {
  std::vector<std::string> lines = split(text, '\n');
  for (std::string& line : lines) {
    if (const auto name = included_name(line);
        name && std::ranges::count(files, *name, &SourceFile::path) > 0) {
      line.insert(name->data() - line.data(), root->path().string());
    }
  }
  return join(lines, "\n");
}

void write_copies(const Root& root, const std::vector<SourceFile>& files) {
  for (const SourceFile& file : files) {
    const fs::path copy = place_in(root, file.path);
    try {
      fs::create_directories(copy.parent_path());
      write_file(copy, with_includes_in(root, file.content, files));
      if (file.bytes > std::ssize(file.content)) {
        fs::resize_file(copy, file.bytes);
      }
    } catch (const fs::filesystem_error& error) {
      throw WorkError(fmt::format("cannot write {}: {}", copy.string(), error.code().message()));
    }
  }
}

} // namespace

Task restore_kernel_task(const std::string& text, const std::string& fingerprint,
                         const std::vector<SourceFile>& files) {
  const std::vector<std::string> words = shell_split(text);
  const Root root = std::make_shared<TemporaryFolder>();
  const fs::path path = place_in(root, words.empty() ? "" : words.front());
  write_copies(root, files);
  Task task{.text = text, .title = path.filename()};
  for (const std::string& word : std::span(words).subspan(1)) {
    task.keys[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
  }
  SourceKernel kernel = (is_t1(path) ? read_t1_kernel : read_commented_kernel)(path, task.keys, root);
  // The study's logs name the original.
  kernel.path =
      "/" / fs::path(kernel.path).lexically_normal().lexically_relative(root->path().lexically_normal());
  kernel.fingerprint = fingerprint;
  if (const auto original = std::ranges::find(files, kernel.path, &SourceFile::path);
      original != files.end()) {
    kernel.restored_source = std::exchange(kernel.source, original->content);
  }
  task.body = std::make_shared<const SourceKernel>(std::move(kernel));
  return task;
}

std::optional<std::string> unsafe_flag(const SourceKernel& kernel) {
  const auto is_safe = [](const std::string& flag) {
    const auto has = [&](const char* part) { return flag.find(part) != std::string::npos; };
    const auto starts = [&](const char* start) { return flag.starts_with(start); };
    const bool names_no_file = !has("=") || starts("-ffp-contract=");
    return std::ranges::any_of(std::array{"-I", "-D", "-U", "-O", "-l", "-std=", "-pthread"}, starts) ||
           (starts("-m") && !starts("-mllvm")) || (starts("-W") && !has(",")) || flag == "-g" ||
           (starts("-f") && names_no_file && !has("plugin") && !has("dump") && !has("module"));
  };
  const auto found = std::ranges::find_if_not(kernel.flags, is_safe);
  return found == kernel.flags.end() ? std::nullopt : std::optional(*found);
}

} // namespace ridgeline
