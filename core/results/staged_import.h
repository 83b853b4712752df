// One study of a file that is being imported, while its trials wait in the staging file.
#pragma once

#include "core/library/importers/tvm/log.h"
#include "core/library/store/records.h"
#include "core/space/trial/recording.h"

#include <unordered_map>

namespace ridgeline::results {

class StagedImport {
public:
  // One that grows with a log's entries.
  StagedImport() = default;
  explicit StagedImport(const Recording& recording);

  // Gives the entry's config in the order in which knobs and values were met, which `canonicalise` later
  // corrects.
  [[nodiscard]] Config gather(const importers::LogEntry& entry);
  // Once the log has ended.
  void close(const importers::LogTask& task, const std::filesystem::path& file);
  void canonicalise(Config& config) const;

  // It has no trials, counts or best.
  [[nodiscard]] const store::Study& study() const { return study_; }

private:
  std::uint32_t position_of(std::size_t knob, const Value& value);

  store::Study study_;
  std::unordered_map<std::string, std::size_t> knobs_;
  std::vector<std::unordered_map<Value, std::uint32_t>> positions_;
  std::vector<std::uint32_t> absent_; // For each knob, what stands for it in the entries before its first.
  std::vector<std::vector<std::uint32_t>> moved_;
  bool has_entries_ = false;
};

} // namespace ridgeline::results
