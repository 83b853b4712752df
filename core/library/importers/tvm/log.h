// TVM's tuning logs: AutoTVM's, Ansor's and MetaSchedule's. Each line is a trial of some task, and no file
// lists a space. They are read a line at a time, so their size does not matter.
#pragma once

#include "core/space/trial/trial.h"

#include <filesystem>
#include <functional>

namespace ridgeline::importers {

struct LogTask {
  std::string format; // "autotvm", "ansor" or "metaschedule"
  std::string name;   // The template, function or block.
  std::string text;   // The name with its arguments.
  std::string title;  // For people.
  std::string target; // TVM's, without the options that say nothing of the device.
  std::string
      workload; // The words of Ridgeline's task that computes the same. Empty if the log does not tell.
  std::optional<double> flops;
  std::string fingerprint; // The same in any log of this task and target.
};

struct LogEntry {
  std::vector<std::pair<std::string, Value>> settings; // Entries of one task may have different knobs.
  Trial trial;                                         // With no number and no config.
  double unix_s = 0;                                   // 0 if the log does not say.
  std::uint64_t hash = 0; // Of the config and the result, however they are spelt.
  std::string line;
};

struct Log {
  std::vector<LogTask> tasks;
  std::int64_t skipped = 0;
  std::string first_skip;                  // Why the first of those was left out.
  std::vector<std::int64_t> skipped_lines; // The first few.
};

// Whether one of its first lines is a record, or a workload of MetaSchedule's. It never throws.
[[nodiscard]] bool is_log(const std::filesystem::path& path);
// For a MetaSchedule folder or its file of workloads, the file of records. Else the path itself.
[[nodiscard]] std::filesystem::path records_file(const std::filesystem::path& path);

// `visit` gets each entry with its task's position. Throws InputError.
[[nodiscard]] Log read_log(const std::filesystem::path& path,
                           const std::function<void(std::size_t task, LogEntry& entry)>& visit);

} // namespace ridgeline::importers
