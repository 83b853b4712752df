#include "core/library/importers/recording.h"

#include "core/base/text.h"
#include "core/library/importers/csv/table.h"
#include "core/library/importers/kernel_tuner/kernel_tuner.h"
#include "core/library/importers/study_json/study_json.h"
#include "core/library/importers/t4/t4.h"
#include "core/library/importers/tvm/log.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace ridgeline::importers {
namespace {

namespace fs = std::filesystem;

std::string title_of(fs::path path) {
  for (const char* ending : {".gz", ".json", ".csv", ".tsv"}) {
    path = path.extension() == ending ? path.stem() : path.filename();
  }
  return path.string();
}

// The first that opens a member reads the file. T4 takes any list called "results", so it stays last.
constexpr std::array json_formats{open_kernel_tuner_cache, open_study_json, open_t4};

class JsonWalk {
public:
  JsonWalk(const fs::path& path, Recording& recording, const TrialSink& sink)
      : file_{path, JsonReader(path), recording,
              RecordingBuilder(recording, sink,
                               sink ? StagingFile::Place::disk : StagingFile::Place::memory)} {}

  void read() {
    if (file_.reader.at_end()) {
      file_.refuse("is empty");
    }
    try {
      read_members();
    } catch (const CutShort&) {
      if (!format_) {
        throw;
      }
      file_.recording.interrupted = true;
      if (in_entry_) {
        file_.builder.set_line(0);
        file_.builder.skip("it is cut off");
      }
    }
    if (!format_) {
      file_.refuse(
          file_.header["ConfigurationSpace"].kind != Json::Kind::null
              ? "is a T1 problem, which holds no times; `ridgeline tune` measures its kernel"
              : R"(is not a recorded space: it has neither a Kernel Tuner "cache" nor T4 "results")");
    }
    file_.recording.kernel = file_.header["kernel_name"].text;
    file_.recording.device = file_.header["device_name"].text;
    format_->finish();
  }

private:
  void read_members() {
    (void)file_.reader.enter('{');
    while (const std::optional<std::string> key = file_.reader.next_key()) {
      if (format_ || !open_format(*key)) {
        file_.header.items.push_back(file_.reader.value());
        file_.header.items.back().key = *key;
        continue;
      }
      while (format_->next_entry()) {
        in_entry_ = true;
        format_->read_entry();
        in_entry_ = false;
      }
    }
    if (format_ && !file_.reader.at_end()) {
      file_.reader.fail("more text follows the end of the JSON object");
    }
  }

  bool open_format(const std::string& key) {
    return std::ranges::any_of(json_formats,
                               [&](OpenJsonFormat* open) { return (format_ = open(file_, key)) != nullptr; });
  }

  JsonFile file_;
  std::unique_ptr<JsonFormat> format_;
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
    JsonWalk(path, recordings.front(), sink).read();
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
