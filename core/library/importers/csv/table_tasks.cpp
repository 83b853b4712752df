#include "core/library/importers/csv/table_tasks.h"

#include "core/base/hash.h"
#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::importers {

void WorkRange::add(const TableRow& row) {
  if (row.flops) {
    min_flops = std::min(min_flops, *row.flops);
    max_flops = std::max(max_flops, *row.flops);
  }
}

std::optional<double> WorkRange::flops() const {
  return max_flops > 0 && max_flops < 1.02 * min_flops ? std::optional((max_flops + min_flops) / 2)
                                                       : std::nullopt;
}

void TableTasks::add(const std::string& kernel, const std::vector<std::string>& keys, TableRow row) {
  std::vector<std::string> identity{kernel};
  std::string title = kernel.empty() ? file_.title : kernel;
  for (const Json& setting : row.settings.items) {
    identity.push_back(setting.key);
    if (std::ranges::count(keys, setting.key) > 0) {
      identity.back() += "=" + to_string(value_of(setting));
      title += " " + identity.back();
    }
  }
  Task*& task = by_identity_[std::move(identity)];
  if (task == nullptr) {
    task =
        &tasks_.emplace_back(Recording{.path = file_.path, .title = title, .kernel = kernel}, sink_, place_);
    for (const Json& setting : row.settings.items) {
      task->builder.add_knob(setting.key, {});
    }
  }
  task->work.add(row);
  task->builder.add(row.settings, std::move(row.trial));
}

std::vector<Recording> TableTasks::finish() {
  if (tasks_.empty()) {
    return {file_};
  }
  std::vector<Recording> recordings;
  Recording whole = file_;
  for (Task& task : tasks_) {
    task.builder.finish(RecordingBuilder::Repeats::keep_fastest);
    Recording& recording = recordings.emplace_back(std::move(task.recording));
    recording.flops = task.work.flops();
    recording.doubt = file_.doubt;
    // Two benchmarks may have the same configs and outcomes, as when all of them failed.
    if (tasks_.size() > 1 && !recording.kernel.empty()) {
      recording.fingerprint = fmt::format("{:016x}", hash_of(recording.kernel + recording.fingerprint));
    }
    whole.first_skip = whole.skipped == 0 ? recording.first_skip : whole.first_skip;
    whole.skipped += std::exchange(recording.skipped, 0);
  }
  recordings.front().skipped = whole.skipped;
  recordings.front().first_skip = whole.first_skip;
  recordings.front().skipped_lines = whole.skipped_lines;
  return recordings;
}

} // namespace ridgeline::importers
