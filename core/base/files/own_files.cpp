#include "core/base/files/own_files.h"

#include "core/base/files/file.h"

#include <algorithm>
#include <array>

namespace ridgeline {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t examined_bytes = 64 << 10;

// In a pattern, @ stands for any part of one line. An empty pattern matches any file.
struct Signature {
  std::string_view start;
  std::string_view near_start;
  std::string_view near_end;
};

// Never remove a line: the files of earlier releases are still on users' disks.
constexpr auto signatures = std::to_array<Signature>({
    // The folders of `export`, apart from their binaries.
    {"/* @: @ tuned by Ridgeline. @ yours, to use under any terms"},
    {"# A kernel tuned by Ridgeline. With this folder on CMAKE_PREFIX_PATH:"},
    {R"("""@ tuned by Ridgeline, for NumPy arrays and PyTorch tensors.)"},
    {"/* The launcher of @, which @.h describes. It carries the text of @.cl"},
    {"/* The kernels of @, and their launcher. @.h says how to call it."},
    {.near_start = " threads. A block's tile is @, and a thread's @.\n__kernel "},
    // Its other formats.
    {.start = "; ModuleID = 'kernel'\n", .near_start = "ridgeline_kernel"},
    // A sparse pattern's tables come before the kernel's name.
    {.start = "; ModuleID = 'kernel'\n", .near_end = "\nattributes #0 = { nounwind @\"target-features\"="},
    {.near_start = "\t.file\t\"kernel\"\n", .near_end = "\t.size\tridgeline_kernel, "},
    {"/* @ */\n/* Trial @ of Ridgeline's study @ */\n"},
    {R"({"format":"ridgeline-study",)"},
    {"number,status,time_s,ci_s,gflops,wall_s,"},
    {.start = "<!DOCTYPE html>\n", .near_end = "<th>Written by</th><td>Ridgeline "},
    {R"({"schema_version": "1.0.0", "metadata": {"timeunit": "milliseconds"}, "results": [)"
     "\n{\"configuration\":{\""},
    {R"({"schema_version": "1.0.0", "metadata": {"timeunit": "milliseconds"}, "results": [)"
     "\n]}"},
    // Once Kernel Tuner has added results of its own to such a cache, it ends in another way.
    {.start = R"({"device_name":"@","kernel_name":")", .near_end = "\"framework_time\":0}}\n}"},
    {.start = R"({"device_name":"@","kernel_name":")", .near_end = "\n\"cache\": {}\n}"},
    // Traces.
    {.start = "Ridgeline trace\n", .near_start = "\"format_version\":"},
    {R"({"displayTimeUnit":"ns","baseTimeNanoseconds":@,"deviceProperties":[@],"traceEvents":[)"},
    // `model`, `compare` and `check`.
    {R"({"format":"ridgeline-model",)"},
    {"study,task,number,status,time_s,"},
    {"strategy,space,trial,mean,low,high\n"},
    {"<?xml @?>\n<testsuites>\n  <testsuite name=\"ridgeline check\" "},
    {"### Ridgeline check: "},
    // `run`. NumPy itself never puts a space before a shape's closing bracket.
    {.start = "\x93NUMPY\x01\0"sv, .near_start = "', 'fortran_order': False, 'shape': (@ ), }"},
    // The window's pictures.
    {.start = "\x89PNG\r\n", .near_start = "tEXtSoftware\0Ridgeline"sv},
    {.start = "<?xml ", .near_start = "<desc>Drawn by Ridgeline</desc>"},
    // `manual`.
    {R"(.TH ridgeline@ "Ridgeline's manual")"},
    {"# Bash completion for ridgeline, written by `ridgeline manual`."},
    {"#compdef ridgeline\n# Written by `ridgeline manual`."},
});

bool starts_like(std::string_view text, std::string_view pattern) {
  const std::size_t gap = pattern.find('@');
  if (!text.starts_with(pattern.substr(0, gap))) {
    return false;
  }
  for (std::size_t at = gap; at < text.size(); ++at) {
    if (starts_like(text.substr(at), pattern.substr(gap + 1))) {
      return true;
    }
    if (text[at] == '\n') {
      break;
    }
  }
  return gap == std::string_view::npos;
}

bool contains_like(std::string_view text, std::string_view pattern) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (starts_like(text.substr(at), pattern)) {
      return true;
    }
  }
  return false;
}

} // namespace

bool is_own_output(const std::filesystem::path& file) {
  std::error_code ignored;
  const std::uintmax_t bytes = std::filesystem::file_size(file, ignored);
  const std::string start = read_part(file, 0, examined_bytes);
  const std::string end = read_part(file, static_cast<std::int64_t>(bytes - start.size()), examined_bytes);
  return std::ranges::any_of(signatures, [&](const Signature& signature) {
    return starts_like(start, signature.start) && contains_like(start, signature.near_start) &&
           contains_like(end, signature.near_end);
  });
}

bool is_library_file(const std::filesystem::path& file) {
  constexpr std::int64_t application_id_offset = 68;
  std::int64_t id = 0;
  for (const unsigned char byte : read_part(file, application_id_offset, 4)) {
    id = id << 8 | byte;
  }
  return id == library_application_id && read_part(file, 0, 15) == "SQLite format 3";
}

} // namespace ridgeline
