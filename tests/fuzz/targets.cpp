#include "tests/fuzz/targets.h"

#include "core/base/error.h"
#include "core/base/files/file.h"
#include "core/base/text.h"
#include "core/device/fleet/link/protocol.h"
#include "core/library/importers/recording.h"
#include "core/library/importers/tvm/log.h"
#include "core/network/graph/fuse.h"
#include "core/network/importers/models.h"
#include "core/profiler/importers/traces.h"
#include "core/profiler/reports/report.h"
#include "core/space/formula.h"
#include "core/task/task.h"
#include "core/task/user_kernel/comment_reader.h"
#include "core/task/user_kernel/t1/t1.h"

#include <algorithm>
#include <array>
#include <fstream>

namespace ridgeline::fuzz {
namespace {

std::filesystem::path saved(const char* name, std::string_view bytes) {
  static const TemporaryFolder folder;
  std::ofstream(folder.path() / name, std::ios::binary) << bytes;
  return folder.path() / name;
}

// A task's words, and on a second line perhaps its expression.
void read_expression(std::string_view bytes) {
  const std::vector<std::string> lines = split(bytes, '\n');
  const bool has_expression = lines.size() > 1 && !lines[1].empty();
  static_cast<void>(
      parse_task(split(lines[0], ' '), has_expression ? std::optional(lines[1]) : std::nullopt));
}

void read_constraint(std::string_view bytes) {
  static const Scope scope{
      .knobs = {{"a", {std::int64_t{0}, std::int64_t{8}}}, {"b", {std::string("x"), 0.5}}},
      .constants = {{"n", Datum{std::int64_t{1024}}}}};
  const Formula formula(trim(bytes), {"formula", std::string(bytes)}, scope);
  static_cast<void>(formula.value({1, 1}));
  static_cast<void>(formula.value({0, 0}));
}

void read_kernel(std::string_view bytes) {
  if (bytes.starts_with('{')) {
    saved("add.cu", "__global__ void add(float* y, int n) {}\n");
    static_cast<void>(read_t1_kernel(saved("problem.json", bytes), {}));
  } else {
    static_cast<void>(read_commented_kernel(saved("kernel.cu", bytes), {}));
  }
}

// As `import` does, which takes caches and tables too.
void read_log(std::string_view bytes) {
  if (const std::filesystem::path path = saved("log", bytes); importers::is_log(path)) {
    static_cast<void>(importers::read_log(path, [](std::size_t, importers::LogEntry&) {}));
  } else {
    static_cast<void>(importers::read_recordings(path));
  }
}

void read_trace(std::string_view bytes) {
  if (bytes.starts_with("NVIDIA")) {
    throw InputError("that would start nsys");
  }
  const trace::Trace trace = importers::read_trace(saved("trace", bytes));
  for (const trace::ReportKind& kind : trace::report_kinds()) {
    static_cast<void>(kind.make(trace, {.short_names = true}));
  }
}

void read_model(std::string_view bytes) {
  graph::Graph graph = importers::read_network(saved("model", bytes), {}, 1);
  static_cast<void>(graph::fuse(graph, true));
}

// Bytes that pass for no message are taken as a change to a blank one of each kind, so it needs no seeds.
template <typename Message>
bool unpacks(std::string_view bytes) {
  std::string message = fleet::pack(Message());
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    message[static_cast<unsigned char>(bytes[at]) % message.size()] = bytes[at + 1];
  }
  return fleet::unpack<Message>(bytes) || fleet::unpack<Message>(message + std::string(bytes)) ||
         fleet::unpack<Message>(message);
}

void read_message(std::string_view bytes) {
  const std::array kinds{unpacks<fleet::Presence>(bytes), unpacks<fleet::Announcement>(bytes),
                         unpacks<fleet::Brief>(bytes), unpacks<fleet::Job>(bytes),
                         unpacks<fleet::Report>(bytes)};
  if (std::ranges::count(kinds, true) == 0) {
    throw InputError("it is no message");
  }
}

} // namespace

bool Target::accepts(std::string_view bytes) const {
  try {
    read(bytes);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

const std::vector<Target>& targets() {
  static const std::vector<Target> table{{"expressions", read_expression}, {"constraints", read_constraint},
                                         {"kernels", read_kernel},         {"logs", read_log},
                                         {"traces", read_trace},           {"models", read_model},
                                         {"messages", read_message}};
  return table;
}

} // namespace ridgeline::fuzz
