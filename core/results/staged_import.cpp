#include "core/results/staged_import.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/library/importers/values.h"
#include "core/tuner/study/recorded.h"

#include <fmt/core.h>

namespace ridgeline::results {
namespace {

constexpr std::uint32_t unset = UINT32_MAX;
constexpr std::size_t max_knobs = 1000;
const Value no_value = std::string("None");

store::Study finished_study(const Recording& recording) {
  store::Study study = study::recorded_study(recording);
  study.strategy = study::whole_import;
  study.transfer = false;
  study.state = store::State::done;
  study.message = (recording.interrupted ? "imported from an interrupted file" : "imported whole") +
                  (recording.doubt.empty() ? "" : "; " + recording.doubt);
  return study;
}

} // namespace

StagedImport::StagedImport(const Recording& recording) : study_(finished_study(recording)) {}

std::uint32_t StagedImport::position_of(std::size_t knob, const Value& value) {
  std::vector<Value>& values = study_.knobs[knob].values;
  const auto [entry, is_new] = positions_[knob].try_emplace(value, values.size());
  if (is_new) {
    values.push_back(value);
  }
  return entry->second;
}

Config StagedImport::gather(const importers::LogEntry& entry) {
  Config config(study_.knobs.size(), unset);
  std::size_t knob = 0;
  for (const auto& [name, value] : entry.settings) {
    // Most entries have the knobs of the one before, in its order.
    if (knob >= config.size() || study_.knobs[knob].name != name) {
      knob = knobs_.try_emplace(name, config.size()).first->second;
    }
    if (knob == config.size()) {
      if (knob == max_knobs) {
        throw InputError(fmt::format("one of its tasks has more than {} knobs", max_knobs));
      }
      study_.knobs.push_back({.name = name});
      positions_.emplace_back();
      absent_.push_back(has_entries_ ? position_of(knob, no_value) : 0);
      config.push_back(unset);
    }
    config[knob] = position_of(knob, value);
    ++knob;
  }
  for (knob = 0; knob < config.size(); ++knob) {
    config[knob] = config[knob] == unset ? position_of(knob, no_value) : config[knob];
  }
  has_entries_ = true;
  study_.created_unix_s = std::max(study_.created_unix_s, entry.unix_s);
  return config;
}

void StagedImport::close(const importers::LogTask& task, const std::filesystem::path& file) {
  Recording recording{.path = file,
                      .title = std::string(trim(task.title)),
                      .kernel = task.name,
                      .device = task.target,
                      .fingerprint = task.fingerprint,
                      .flops = task.flops,
                      .knobs = std::move(study_.knobs)};
  for (Knob& knob : recording.knobs) {
    moved_.push_back(importers::put_in_order(knob));
  }
  const double latest_unix_s = study_.created_unix_s;
  study_ = finished_study(recording);
  study_.created_unix_s = latest_unix_s > 0 ? latest_unix_s : now_unix_s();
  // A log does not hold its space, so a config that it lacks may still be valid.
  study_.space_size = {.count = 1, .exact = false};
  for (const Knob& knob : study_.knobs) {
    study_.space_size.count =
        std::min(study_.space_size.count * static_cast<double>(knob.values.size()), 1e300);
  }
  study_.task = task.text;
  study_.format = task.format;
  study_.workload = task.workload;
  study_.message = "imported from " + file.filename().string();
  positions_.clear();
}

void StagedImport::canonicalise(Config& config) const {
  for (std::size_t knob = 0; knob < moved_.size(); ++knob) {
    if (knob == config.size()) {
      config.push_back(absent_[knob]);
    }
    config[knob] = moved_[knob][config[knob]];
  }
}

} // namespace ridgeline::results
