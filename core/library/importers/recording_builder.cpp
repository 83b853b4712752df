#include "core/library/importers/recording_builder.h"

#include "core/base/hash.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_set>

namespace ridgeline::importers {
namespace {

// Sums at both levels, so that the order of neither knobs nor entries matters. Libraries store the result.
class Fingerprint {
public:
  explicit Fingerprint(const std::vector<Knob>& knobs) {
    for (const Knob& knob : knobs) {
      settings_.emplace_back();
      for (const Value& value : knob.values) {
        settings_.back().push_back(hash_of(knob.name + "=" + to_string(value)));
      }
    }
  }

  void add(const Trial& trial) {
    std::uint64_t hash = std::bit_cast<std::uint32_t>(static_cast<float>(trial.time_s));
    for (std::size_t knob = 0; knob < settings_.size(); ++knob) {
      hash += settings_[knob][trial.config[knob]];
    }
    sum_ += mixed(hash);
  }

  [[nodiscard]] std::string text() const { return fmt::format("{:016x}", sum_); }

private:
  std::vector<std::vector<std::uint64_t>> settings_;
  std::uint64_t sum_ = 0;
};

std::uint32_t short_hash(const Config& config) {
  return static_cast<std::uint32_t>(ConfigHash()(config));
}

} // namespace

void count_skip(Recording& recording, std::int64_t line, std::string cause) {
  if (recording.skipped++ == 0) {
    recording.first_skip = std::move(cause);
  }
  if (line > 0 && recording.skipped_lines.size() < max_lines_named) {
    recording.skipped_lines.push_back(line);
  }
}

void add_doubt(Recording& recording, const std::string& doubt) {
  recording.doubt += (recording.doubt.empty() ? "" : "; ") + doubt;
}

RecordingBuilder::RecordingBuilder(Recording& recording, TrialSink sink, StagingFile::Place place)
    : recording_(recording), sink_(std::move(sink)), staging_file_(place) {}

bool RecordingBuilder::is_knob(std::string_view name) const {
  return std::ranges::find(recording_.knobs, name, &Knob::name) != recording_.knobs.end();
}

void RecordingBuilder::add_knob(const std::string& name, const std::vector<Json>& values) {
  if (is_knob(name)) {
    return;
  }
  recording_.knobs.push_back({.name = name});
  numbers_.emplace_back();
  for (const Json& value : values) {
    number(knobs() - 1, value);
  }
}

std::uint32_t RecordingBuilder::number(std::size_t knob, const Json& json) {
  std::vector<Value>& values = recording_.knobs[knob].values;
  const auto [entry, fresh] = numbers_[knob].try_emplace(value_of(json), values.size());
  if (fresh) {
    values.push_back(entry->first);
  }
  return entry->second;
}

bool RecordingBuilder::add(const Json& settings, Trial trial) {
  for (const Knob& knob : recording_.knobs) {
    if (settings[knob.name].key != knob.name) {
      skip(fmt::format("it has no value for '{}'", knob.name));
      return false;
    }
  }
  trial.config.reserve(knobs());
  for (std::size_t knob = 0; knob < knobs(); ++knob) {
    trial.config.push_back(number(knob, settings[recording_.knobs[knob].name]));
  }
  hashes_.push_back(short_hash(trial.config));
  staging_file_.add({.trial = std::move(trial)});
  return true;
}

void RecordingBuilder::skip(std::string cause) {
  count_skip(recording_, line_, std::move(cause));
}

Trial RecordingBuilder::take(std::size_t entry, const Correction& correct) {
  Trial trial = staging_file_.take().trial;
  if (correct) {
    correct(entry, trial);
  }
  return trial;
}

std::unordered_map<Config, std::optional<Trial>, ConfigHash>
RecordingBuilder::settle_repeats(bool keeps_fastest, const Correction& correct) {
  std::ranges::sort(hashes_);
  std::unordered_set<std::uint32_t> repeated;
  for (std::size_t entry = 1; entry < entries(); ++entry) {
    if (hashes_[entry] == hashes_[entry - 1]) {
      repeated.insert(hashes_[entry]);
    }
  }
  std::unordered_map<Config, std::optional<Trial>, ConfigHash> holders;
  for (std::size_t entry = 0; !repeated.empty() && entry < entries(); ++entry) {
    Trial trial = take(entry, correct);
    if (repeated.contains(short_hash(trial.config))) {
      // Of a config that was measured twice the later entry holds, as it does when Python reads a cache.
      std::optional<Trial>& kept = holders[trial.config];
      if (!kept || !keeps_fastest || kept->status != Status::ok ||
          (trial.status == Status::ok && trial.time_s < kept->time_s)) {
        kept = std::move(trial);
      }
    }
  }
  staging_file_.rewind();
  return holders;
}

void RecordingBuilder::finish(Repeats repeats, const Correction& correct) {
  const bool keeps_fastest = repeats == Repeats::keep_fastest;
  line_ = 0;
  std::vector<std::vector<std::uint32_t>> moved;
  moved.reserve(knobs());
  for (Knob& knob : recording_.knobs) {
    moved.push_back(put_in_order(knob));
  }
  auto holders = settle_repeats(keeps_fastest, correct);
  Fingerprint fingerprint(recording_.knobs);
  recording_.trials.reserve(sink_ ? 0 : entries());
  double wall_s = 0;
  for (std::size_t entry = 0; entry < entries(); ++entry) {
    Trial trial = take(entry, correct);
    // A repeated config keeps the place of its first entry.
    if (const auto holder = holders.find(trial.config); holder != holders.end()) {
      std::optional<Trial> kept = std::exchange(holder->second, std::nullopt);
      if (!kept) {
        skip("it is repeated");
        continue;
      }
      trial = std::move(*kept);
    }
    for (std::size_t knob = 0; knob < knobs(); ++knob) {
      trial.config[knob] = moved[knob][trial.config[knob]];
    }
    settle_samples(trial);
    for (double* phase_s : {&trial.phases.build_s, &trial.phases.check_s, &trial.phases.measure_s}) {
      *phase_s = std::isfinite(*phase_s) && *phase_s > 0 ? *phase_s : 0;
      wall_s += *phase_s;
    }
    trial.number = recording_.configs() + 1;
    trial.wall_s = wall_s;
    trial.worker = "recorded";
    fingerprint.add(trial);
    if (sink_) {
      ++recording_.handed_on;
      sink_(std::move(trial));
    } else {
      recording_.trials.push_back(std::move(trial));
    }
  }
  recording_.fingerprint = fingerprint.text();
}

} // namespace ridgeline::importers
