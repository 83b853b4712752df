// Sorts a table's rows into a recording for each task, so that times of different problems are never
// compared.
#pragma once

#include "core/library/importers/csv/table_rows.h"
#include "core/library/importers/recording_builder.h"

#include <cmath>

namespace ridgeline::importers {

// The least and the most work that rows have done, by their GFLOPS and times.
struct WorkRange {
  void add(const TableRow& row);
  // If all rows agree.
  [[nodiscard]] std::optional<double> flops() const;
  // By more than rounding explains.
  [[nodiscard]] bool differs() const { return max_flops > 1.5 * min_flops; }

  double min_flops = HUGE_VAL;
  double max_flops = 0;
};

class TableTasks {
public:
  // `file` is what all the tasks share. A table may have thousands of tasks, so only one that is known to
  // have a single task should have its trials wait on disk.
  TableTasks(const Recording& file, TrialSink sink, StagingFile::Place place)
      : file_(file), sink_(std::move(sink)), place_(place) {}

  // Rows are of one task if they have the same `kernel`, the same knobs, and the same values for those in
  // `keys`.
  void add(const std::string& kernel, const std::vector<std::string>& keys, TableRow row);
  // As `read_recordings` gives them.
  [[nodiscard]] std::vector<Recording> finish();

private:
  struct Task {
    Task(Recording start, const TrialSink& sink, StagingFile::Place place)
        : recording(std::move(start)), builder(recording, sink, place) {}

    Recording recording;
    RecordingBuilder builder;
    WorkRange work;
  };

  const Recording& file_;
  TrialSink sink_;
  StagingFile::Place place_;
  std::deque<Task> tasks_; // They never move, since each builder refers to its recording.
  std::map<std::vector<std::string>, Task*> by_identity_;
};

} // namespace ridgeline::importers
