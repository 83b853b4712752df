// Reads a recorded space: a Kernel Tuner cache, a T4 file, a CSV table or Ridgeline's own JSON, plain or
// gzip. The content says which it is.
#pragma once

#include "core/space/trial/recording.h"

#include <functional>
#include <memory>

namespace ridgeline::importers {

// What a CSV table's headings may leave open. Each is found from them if it is not given.
struct TableOptions {
  std::string time_column;
  std::string time_unit;
  std::optional<std::vector<std::string>> task_columns; // Those that tell its tasks apart.
};

using TrialSink = std::function<void(Trial)>;

// One for each of the file's tasks; only a table can have several. Each has at least one trial, and the first
// counts the skipped entries of all. A sink takes the trials in place of the recordings, one task's after
// another's, each numbered from 1. Throws InputError, naming the file and the place in it.
[[nodiscard]] std::vector<Recording> read_recordings(const std::filesystem::path& path,
                                                     const TableOptions& table = {},
                                                     const TrialSink& sink = {});
// Likewise, for a file that must have only one task.
[[nodiscard]] std::shared_ptr<const Recording>
read_recording(const std::filesystem::path& path, const TableOptions& table = {}, const TrialSink& sink = {});

} // namespace ridgeline::importers
