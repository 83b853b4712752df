// Gathers a file's entries into a Recording. A knob's values are known only once every entry is read, so each
// gets a number as it is met, and its true position at the end.
#pragma once

#include "core/base/json_reader.h"
#include "core/trial/recording.h"

namespace ridgeline::formats {

class RecordingBuilder {
public:
  explicit RecordingBuilder(Recording& recording) : recording_(recording) {}

  [[nodiscard]] std::size_t knobs() const { return recording_.knobs.size(); }
  [[nodiscard]] bool is_knob(std::string_view name) const;
  // Only before the first entry. `values` may be empty, or lack some.
  void add_knob(const std::string& name, const std::vector<Json>& values);

  // `settings` is an object with a member for each knob. Gives whether the entry was whole.
  bool add(const Json& settings, Trial trial);
  // Counts an entry that is left out.
  void skip(std::string cause);

  // Orders the values, drops repeated configs, numbers the trials and takes the fingerprint.
  void finish();

private:
  std::uint32_t number(std::size_t knob, const Json& json);

  Recording& recording_;
  std::vector<std::map<Value, std::uint32_t>> numbers_;
};

// The numbers in a list, each times `scale`.
[[nodiscard]] std::vector<double> scaled_numbers(const Json& list, double scale);

} // namespace ridgeline::formats
