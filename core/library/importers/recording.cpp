#include "core/library/importers/recording.h"

#include "core/base/text.h"
#include "core/library/importers/csv/table.h"
#include "core/library/importers/kernel_tuner/kernel_tuner.h"
#include "core/library/importers/study_json/study_json.h"
#include "core/library/importers/t4/t4.h"
#include "core/library/importers/tvm/log.h"

#include <fmt/core.h>

namespace ridgeline::importers {
namespace {

namespace fs = std::filesystem;

std::string title_of(fs::path path) {
  for (const char* ending : {".gz", ".json", ".csv", ".tsv"}) {
    path = path.extension() == ending ? path.stem() : path.filename();
  }
  return path.string();
}

class FileReader {
public:
  FileReader(const fs::path& path, Recording& recording, const TrialSink& sink)
      : path_(path), reader_(path), recording_(recording),
        builder_(recording, sink, sink ? StagingFile::Place::disk : StagingFile::Place::memory),
        t4_(builder_) {}

  void read() {
    if (reader_.at_end()) {
      refuse("is empty");
    }
    try {
      read_members();
    } catch (const CutShort&) {
      if (kind_ == Kind::unknown) {
        throw;
      }
      recording_.interrupted = true;
      if (in_entry_) {
        builder_.set_line(0);
        builder_.skip("it is cut off");
      }
    }
    if (kind_ == Kind::unknown && header_["ConfigurationSpace"].kind != Json::Kind::null) {
      refuse("is a T1 problem, which holds no times; `ridgeline tune` measures its kernel");
    }
    if (kind_ == Kind::unknown) {
      refuse(R"(is not a recorded space: it has neither a Kernel Tuner "cache" nor T4 "results")");
    }
    if (kind_ == Kind::cache && builder_.knobs() == 0 && !read_cache_header(header_, builder_)) {
      refuse(R"(has a "cache", but no "tune_params_keys" to name its knobs)");
    }
    for (const Json& entry : early_entries_) {
      read_cache_entry(entry, builder_);
    }
    builder_.finish(kind_ == Kind::own, kind_ == Kind::t4 ? t4_.unit_of(header_, recording_.path) : nullptr);
    recording_.kernel = header_["kernel_name"].text;
    recording_.device = kind_ == Kind::t4 && header_["device_name"].text.empty()
                            ? header_["metadata"]["device"].text
                            : header_["device_name"].text;
    if (kind_ == Kind::own) {
      describe_own_study(header_, recording_);
    }
  }

private:
  enum class Kind : std::uint8_t { unknown, cache, t4, own };

  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError(fmt::format("{} {}", path_.string(), cause));
  }

  void read_members() {
    (void)reader_.enter('{');
    while (const std::optional<std::string> key = reader_.next_key()) {
      if (kind_ == Kind::unknown && *key == "cache" && reader_.enter('{')) {
        read_cache();
      } else if (kind_ == Kind::unknown && *key == "results" && reader_.enter('[')) {
        read_results();
      } else if (kind_ == Kind::unknown && *key == "trials" && header_["format"].text == own_study_format &&
                 reader_.enter('[')) {
        read_trials();
      } else {
        header_.items.push_back(reader_.value());
        header_.items.back().key = *key;
      }
    }
    if (kind_ != Kind::unknown && !reader_.at_end()) {
      reader_.fail("more text follows the end of the JSON object");
    }
  }

  void read_cache() {
    kind_ = Kind::cache;
    const bool named = read_cache_header(header_, builder_);
    while (reader_.next_key()) {
      in_entry_ = true;
      if (named) {
        read_cache_entry(reader_.value(), builder_);
      } else {
        early_entries_.push_back(reader_.value());
      }
      in_entry_ = false;
    }
  }

  void read_results() {
    kind_ = Kind::t4;
    while (reader_.next_item()) {
      in_entry_ = true;
      t4_.read(reader_, header_);
      in_entry_ = false;
    }
  }

  void read_trials() {
    kind_ = Kind::own;
    if (header_["settings"]["generator"].text.starts_with("network-")) {
      refuse("holds a whole network's times, which are no space to search; to bring a network over, use "
             "`ridgeline library merge`");
    }
    read_own_knobs(header_, builder_);
    while (reader_.next_item()) {
      in_entry_ = true;
      read_own_trial(reader_.value(), builder_);
      in_entry_ = false;
    }
  }

  const fs::path& path_;
  JsonReader reader_;
  Recording& recording_;
  RecordingBuilder builder_;
  T4Reader t4_;
  Kind kind_ = Kind::unknown;
  Json header_;                     // Every member but the entries.
  std::vector<Json> early_entries_; // Of a cache whose keys were sorted, which puts the header last.
  bool in_entry_ = false;
};

bool is_table(const fs::path& path) {
  JsonReader reader(path);
  return !reader.at_end() && !reader.enter('{');
}

} // namespace

std::vector<Recording> read_recordings(const fs::path& path, const TableOptions& table,
                                       const TrialSink& sink) {
  if (path.empty()) {
    throw InputError("the recorded space's path is empty");
  }
  if (is_log(path)) {
    throw InputError(fmt::format("{0} is a tuning log, which holds only part of a space; to store it, run: "
                                 "ridgeline import {1}",
                                 path.string(), shell_quote(path.string())));
  }
  std::vector<Recording> recordings{{.path = fs::absolute(path).lexically_normal(), .title = title_of(path)}};
  if (is_table(path)) {
    recordings = read_table(path, table, recordings.front(), sink);
  } else {
    FileReader(path, recordings.front(), sink).read();
  }
  if (const Recording& first = recordings.front(); first.configs() == 0) {
    throw InputError(path.string() + (first.skipped == 0
                                          ? " holds no configs"
                                          : " holds no usable entry; of the first, " + first.first_skip));
  }
  return recordings;
}

std::shared_ptr<const Recording> read_recording(const fs::path& path, const TableOptions& table,
                                                const TrialSink& sink) {
  std::vector<Recording> recordings = read_recordings(path, table, sink);
  if (recordings.size() > 1) {
    throw InputError(
        fmt::format("{} holds {} tasks, such as '{}', and a recorded space is one task's. To get a study "
                    "for each, run: ridgeline import {}",
                    path.string(), recordings.size(), recordings.front().title, shell_quote(path.string())));
  }
  return std::make_shared<const Recording>(std::move(recordings.front()));
}

} // namespace ridgeline::importers
