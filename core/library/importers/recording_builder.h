// Gathers a file's entries into a Recording. A knob's values are known only once every entry is read, so each
// gets a number as it is met, and its true position at the end.
#pragma once

#include "core/library/importers/recording.h"
#include "core/library/importers/staging_file.h"
#include "core/library/importers/values.h"

#include <deque>
#include <unordered_map>

namespace ridgeline::importers {

// Counts an entry that is left out. `line` is 0 if it is not known.
void count_skip(Recording& recording, std::int64_t line, std::string cause);
// Tells of something that had to be assumed.
void add_doubt(Recording& recording, const std::string& doubt);

class RecordingBuilder {
public:
  // For what only the end of a file tells. It gets an entry's place among those added, from 0.
  using Correction = std::function<void(std::size_t, Trial&)>;

  // Which entry is kept of a config that a file repeats.
  enum class Repeats : std::uint8_t { keep_latest, keep_fastest };

  // `place` is where the entries wait for the end of the file.
  RecordingBuilder(Recording& recording, TrialSink sink, StagingFile::Place place);

  [[nodiscard]] std::size_t knobs() const { return recording_.knobs.size(); }
  [[nodiscard]] std::size_t entries() const { return hashes_.size(); }
  [[nodiscard]] bool is_knob(std::string_view name) const;
  // Only before the first entry. `values` may be empty, or lack some.
  void add_knob(const std::string& name, const std::vector<Json>& values);

  // `settings` is an object with a member for each knob that was added; others are ignored. Gives whether the
  // entry was whole.
  bool add(const Json& settings, Trial trial);
  // Where the next entry starts, for `skip`.
  void set_line(std::int64_t line) { line_ = line; }
  // Counts an entry that is left out.
  void skip(std::string cause);

  // Orders the values, drops repeated configs, numbers the trials and takes the fingerprint.
  void finish(Repeats repeats, const Correction& correct = {});

private:
  std::uint32_t number(std::size_t knob, const Json& json);
  Trial take(std::size_t entry, const Correction& correct);
  // The entry that holds for each config that may be repeated.
  std::unordered_map<Config, std::optional<Trial>, ConfigHash> settle_repeats(bool keeps_fastest,
                                                                              const Correction& correct);

  Recording& recording_;
  TrialSink sink_;
  StagingFile staging_file_;
  std::deque<std::uint32_t> hashes_; // Of each entry's config, which is all that memory must hold of it.
  std::int64_t line_ = 0;
  std::vector<std::map<Value, std::uint32_t>> numbers_;
};

} // namespace ridgeline::importers
