#include "core/library/importers/tvm/log.h"

#include "core/base/text.h"
#include "core/library/importers/tvm/dialect.h"
#include "core/space/trial/recording.h"

#include <algorithm>
#include <deque>
#include <future>
#include <thread>
#include <unordered_map>

namespace ridgeline::importers {
namespace {

namespace fs = std::filesystem;

constexpr int max_lines_tried = 100;
constexpr std::size_t longest_line_tried = 4 << 20;
constexpr std::int64_t max_log_bytes = std::int64_t{1} << 40;
constexpr std::int64_t batch_bytes = 256 << 10;
constexpr unsigned max_threads = 4;
constexpr const char* records_name = "database_tuning_record.json";

const Dialect* dialect_of(const Json& record) {
  for (const Dialect* dialect : {&autotvm, &ansor, &metaschedule}) {
    if (dialect->matches(record)) {
      return dialect;
    }
  }
  return nullptr;
}

// [hash, module], where the module is the base64 of a length and a JSON object.
bool is_workload(const Json& line) {
  return line.kind == Json::Kind::list && line.items.size() == 2 && !line.at(0).text.empty() &&
         line.at(0).text.find_first_not_of("-0123456789") == std::string::npos && line.at(1).text.size() > 12;
}

bool is_remark(std::string_view line) {
  return trim(line).empty() || trim(line).starts_with('#');
}

template <typename Test>
bool has_early_line(const fs::path& path, Test test) {
  if (std::error_code ignored; !is_regular_file(path, ignored)) {
    return false;
  }
  try {
    ByteStream bytes(path);
    int tried = 0;
    for (std::string line;
         tried < max_lines_tried && bytes.read_line(line) && line.size() < longest_line_tried;) {
      tried += is_remark(line) ? 0 : 1;
      try {
        if (trim(line).find_first_of("{[") == 0 && test(JsonReader::parse(line))) {
          return true;
        }
      } catch (const InputError&) {
        continue; // A log's first lines may be damaged.
      }
    }
  } catch (const InputError&) {
    return false;
  }
  return false;
}

struct Line {
  std::int64_t number = 0;
  LogEntry entry;
  std::string key;   // Of its task.
  std::string fault; // Why it is no record, if it is not.
};

std::vector<Line> read_lines(ByteStream& bytes, std::int64_t& lines_read) {
  std::vector<Line> lines;
  const std::int64_t end = bytes.offset() + batch_bytes;
  for (std::string text; bytes.offset() < end && bytes.read_line(text);) {
    if (++lines_read; !is_remark(text)) {
      lines.push_back({.number = lines_read, .entry = {.line = text}});
    }
  }
  return lines;
}

// Batches are parsed side by side, which the `import` benchmark earned.
std::vector<Line> parse_lines(std::vector<Line> lines) {
  Json record;
  std::size_t knobs = 0; // In the line before.
  for (Line& line : lines) {
    try {
      JsonReader::parse(line.entry.line, record);
      const Dialect* dialect = dialect_of(record);
      if (dialect == nullptr) {
        throw InputError("it is no record of AutoTVM, Ansor or MetaSchedule");
      }
      line.entry.settings.reserve(knobs);
      dialect->read(record, line.entry);
      knobs = line.entry.settings.size();
      line.key = dialect->key(record);
    } catch (const InputError& error) {
      line.fault = error.what();
    }
  }
  return lines;
}

} // namespace

bool is_log(const fs::path& path) {
  return has_early_line(path,
                        [](const Json& line) { return dialect_of(line) != nullptr || is_workload(line); });
}

fs::path records_file(const fs::path& path) {
  std::error_code ignored;
  if (is_directory(path, ignored) && exists(path / records_name, ignored)) {
    return path / records_name;
  }
  bool holds_workloads = false;
  has_early_line(path, [&](const Json& line) {
    return (holds_workloads = is_workload(line)) || dialect_of(line) != nullptr;
  });
  if (holds_workloads && !exists(path.parent_path() / records_name, ignored)) {
    throw InputError(path.string() + " holds MetaSchedule's workloads and no times; import its " +
                     records_name);
  }
  return holds_workloads ? path.parent_path() / records_name : path;
}

Log read_log(const fs::path& path, const std::function<void(std::size_t, LogEntry&)>& visit) {
  Log log;
  std::unordered_map<std::string, std::size_t> positions;
  const auto take = [&](Line& line) {
    if (line.fault.empty() && !positions.contains(line.key)) {
      try {
        const Json record = JsonReader::parse(line.entry.line);
        log.tasks.push_back(dialect_of(record)->task(record));
        positions[line.key] = log.tasks.size() - 1;
      } catch (const InputError& error) {
        line.fault = error.what();
      }
    }
    if (line.fault.empty()) {
      visit(positions[line.key], line.entry);
      return;
    }
    if (log.skipped++ == 0) {
      log.first_skip = line.fault;
    }
    if (log.skipped_lines.size() < max_lines_named) {
      log.skipped_lines.push_back(line.number);
    }
  };
  ByteStream bytes(path, max_log_bytes);
  std::int64_t lines_read = 0;
  std::deque<std::future<std::vector<Line>>> parsing;
  const std::size_t threads = std::clamp(std::thread::hardware_concurrency(), 1U, max_threads);
  while (bytes.peek() != ByteStream::end || !parsing.empty()) {
    if (bytes.peek() != ByteStream::end && parsing.size() <= threads) {
      parsing.push_back(std::async(std::launch::async, parse_lines, read_lines(bytes, lines_read)));
    } else {
      std::ranges::for_each(parsing.front().get(), take);
      parsing.pop_front();
    }
  }
  return log;
}

} // namespace ridgeline::importers
