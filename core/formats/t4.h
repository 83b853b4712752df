// The T4 format of tuning results: under "results", an entry for each config, with no list of the knobs.
#pragma once

#include "core/formats/recording_builder.h"

namespace ridgeline::formats {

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
  // What of a trial is in seconds already, since its measurement came with a unit.
  enum class Scaled : std::uint8_t { nothing, time, everything };

  RecordingBuilder& builder_;
  std::vector<Scaled> scaled_;
};

} // namespace ridgeline::formats
