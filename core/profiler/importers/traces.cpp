#include "core/profiler/importers/traces.h"

#include "core/base/error.h"
#include "core/base/files/byte_stream.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "core/profiler/trace/merge.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fstream>

namespace ridgeline::importers {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t sniffed_bytes = 256 << 10;

// Unpacked, if it is gzip.
std::string start_of(const fs::path& path) {
  ByteStream stream(path);
  std::string start;
  for (; start.size() < sniffed_bytes && stream.peek() != ByteStream::end; stream.advance()) {
    start += static_cast<char>(stream.peek());
  }
  return start;
}

bool is_gzip(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return file.get() == 0x1f && file.get() == 0x8b;
}

// What is mapped or queried must lie unpacked in a file.
fs::path unpacked(const fs::path& path, const TemporaryFolder& folder) {
  constexpr std::int64_t max_bytes = std::int64_t{64} << 30;
  fs::path copy = folder.path() / path.stem();
  ByteStream stream(path, max_bytes);
  std::ofstream file(copy, std::ios::binary);
  for (; file && stream.peek() != ByteStream::end; stream.advance()) {
    file.put(static_cast<char>(stream.peek()));
  }
  if (!file.flush()) {
    throw InputError(fmt::format("cannot unpack {} into {}", path.string(), folder.path().string()));
  }
  return copy;
}

trace::Trace read_report(const fs::path& path, const Progress& progress) {
  const TemporaryFolder folder;
  const fs::path exported = folder.path() / "report.sqlite";
  try {
    run_tool({"nsys", "export", "--type", "sqlite", "-o", exported, fs::absolute(path)});
  } catch (const WorkError& error) {
    throw InputError(fmt::format(
        "{} is in Nsight Systems' closed format, which only nsys can read, and that failed "
        "({}). With an nsys at least as new as the one that recorded it, run: "
        "nsys export --type sqlite -o {} {}",
        path.string(), trim(error.what()), shell_quote(fs::path(path).replace_extension(".sqlite").string()),
        shell_quote(path.string())));
  }
  return read_nsys(exported, progress);
}

// A format that starts with a fixed text. Any other file is read as Chrome's JSON.
struct TraceFormat {
  std::string_view magic;
  std::string_view mark; // It must come early in the file too, since other files share the magic.
  trace::Trace (*read)(const fs::path& path, const Progress& progress);
};

const TraceFormat* format_of(std::string_view start) {
  static constexpr std::array formats{
      TraceFormat{native_magic, "", [](const fs::path& path, const Progress&) { return read_native(path); }},
      TraceFormat{"SQLite format 3", "StringIds", read_nsys},
      TraceFormat{"NVIDIA Tegra Profiler Report", "", read_report}};
  const auto found = std::ranges::find_if(
      formats, [&](const TraceFormat& format) { return start.starts_with(format.magic); });
  return found == formats.end() ? nullptr : &*found;
}

} // namespace

bool is_trace(const fs::path& path) {
  try {
    const std::string start = start_of(path);
    const auto has = [&](std::string_view part) { return start.find(part) != std::string::npos; };
    const TraceFormat* format = format_of(start);
    return format != nullptr ? has(format->mark) : has("\"traceEvents\"") || (has("\"ph\"") && has("\"ts\""));
  } catch (const InputError&) {
    return false;
  }
}

trace::Trace read_trace(const fs::path& path, const Progress& progress) {
  const Progress report = progress ? progress : [](double) {};
  if (std::error_code ignored;
      fs::exists(path, ignored) && !fs::is_regular_file(path, ignored) && !fs::is_directory(path, ignored)) {
    return read_chrome(path, report); // A pipe can be read only once.
  }
  const TraceFormat* format = format_of(start_of(path));
  if (format == nullptr) {
    return read_chrome(path, report);
  }
  std::optional<TemporaryFolder> folder;
  return format->read(is_gzip(path) ? unpacked(path, folder.emplace()) : path, report);
}

trace::Trace read_traces(const std::vector<fs::path>& paths, const Progress& progress) {
  std::vector<trace::Trace> traces;
  std::vector<std::string> titles;
  for (const fs::path& path : paths) {
    traces.push_back(read_trace(path, [&](double share) {
      if (progress) {
        progress((static_cast<double>(traces.size()) + share) / static_cast<double>(paths.size()));
      }
    }));
    titles.push_back(path.filename());
  }
  return traces.size() == 1 ? traces.front() : trace::merged(traces, titles);
}

void write_trace(const trace::Trace& trace, const fs::path& path, const Overwrite& overwrite) {
  (path.string().ends_with(".json") ? write_chrome : write_native)(trace, path, overwrite);
}

} // namespace ridgeline::importers
