#include "core/task/user_kernel/kernel_file.h"

#include "core/base/files/byte_stream.h"
#include "core/base/text.h"
#include "core/task/operators/catalogue.h"
#include "core/task/size_ranges.h"
#include "core/task/sweep/sweep.h"
#include "core/task/user_kernel/comment_lines.h"
#include "core/task/user_kernel/comment_reader.h"
#include "core/task/user_kernel/t1/t1.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline {
namespace {

bool has_source_name(const std::filesystem::path& path) {
  static const std::vector<std::string> endings{".c",   ".cc",  ".cl", ".cpp", ".cu",
                                                ".cuh", ".cxx", ".h",  ".hpp"};
  return std::ranges::count(endings, path.extension().string()) > 0;
}

bool is_source(const std::filesystem::path& path) {
  try {
    if (const int first = ByteStream(path).peek(); first == '{' || first == '[') {
      return false;
    }
    const std::string text = read_source(path);
    return has_source_name(path) || !comment_lines("", text, {"kernel"}).empty() ||
           (!trim(text).starts_with('{') &&
            (text.find("__global__") != std::string::npos || text.find("__kernel") != std::string::npos));
  } catch (const InputError&) {
    return has_source_name(path);
  }
}

} // namespace

bool names_file(const std::string& word) {
  std::error_code ignored;
  return word != sweep_name && std::ranges::count(catalogue(), word, &Operator::name) == 0 &&
         (std::filesystem::exists(word, ignored) || word.find_first_of("./") < word.find_first_of("= "));
}

bool is_kernel_file(const std::filesystem::path& path) {
  std::error_code ignored;
  return is_regular_file(path, ignored) && (is_t1(path) || is_source(path));
}

Task read_kernel_task(const std::filesystem::path& path, const std::map<std::string, std::string>& keys) {
  std::error_code error;
  const std::filesystem::path whole = canonical(path, error);
  if (error || !is_regular_file(whole, error)) {
    throw InputError(
        fmt::format("cannot read {}: {}", path.string(), error ? error.message() : "it is not a plain file"));
  }
  if (!is_kernel_file(whole)) {
    throw InputError(path.string() + " is neither a kernel's source nor a T1 problem");
  }
  for (const auto& [name, value] : keys) {
    if (is_size_range(value)) {
      throw InputError(
          fmt::format("{0}={1}: a range is for an operator or --expr, not for your own kernel; give "
                      "{0} one value, or a list for a study of each",
                      name, value));
    }
  }
  SourceKernel kernel = is_t1(whole) ? read_t1_kernel(whole, keys) : read_commented_kernel(whole, keys);
  Task task{.keys = keys, .text = shell_quote(whole.string()), .title = whole.filename().string()};
  for (const auto& [name, value] : keys) {
    task.text += " " + shell_quote(name + "=" + value);
    task.title += fmt::format(" {}={}", name, value);
  }
  task.body = std::make_shared<const SourceKernel>(std::move(kernel));
  return task;
}

} // namespace ridgeline
