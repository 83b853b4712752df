// The T4 format of tuning results: under "results", an entry for each config, with no list of the knobs.
#pragma once

#include "core/library/importers/recording_builder.h"

namespace ridgeline::importers {

// For an invalidity other than "correct".
[[nodiscard]] Status t4_status(const std::string& invalidity);

class T4Reader {
public:
  explicit T4Reader(RecordingBuilder& builder) : builder_(builder) {}

  // Reads the next result. `header` is what came before the results.
  void read(JsonReader& reader, const Json& header);
  // The file's own unit of time may come after its results, so it is applied last.
  [[nodiscard]] RecordingBuilder::Correction unit_of(const Json& header,
                                                     const std::filesystem::path& path) const;

private:
  RecordingBuilder& builder_;
  std::vector<bool> in_seconds_;       // For each trial: its time came with a unit.
  std::optional<double> times_unit_s_; // Of `times`, if a result has shown it.
};

} // namespace ridgeline::importers
