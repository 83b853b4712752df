#include "core/library/importers/kernel_tuner/kernel_tuner.h"

#include "core/base/text.h"

#include <algorithm>
#include <array>

namespace ridgeline::importers {
namespace {

constexpr double ms = 1e-3;
constexpr double failure_ms = 1e20; // What old releases wrote in place of a cause.

bool is_metric(const Json& member, const RecordingBuilder& builder) {
  constexpr std::array<std::string_view, 7> own{"time",           "compile_time",  "verification_time",
                                                "benchmark_time", "strategy_time", "framework_time",
                                                "timestamp"};
  return member.is_number() && std::ranges::count(own, member.key) == 0 && !builder.is_knob(member.key);
}

} // namespace

Status cache_status(const std::string& error) {
  return error == "CompilationFailedConfig" ? Status::build_error
         : error == "InvalidConfig"         ? Status::invalid
                                            : Status::run_error;
}

namespace {

// Gives the builder its knobs, if the members of the file that are read so far name them.
bool read_cache_header(const Json& header, RecordingBuilder& builder) {
  const Json& lists = header["tune_params"];
  for (const Json& name : header["tune_params_keys"].items) {
    if (name.kind == Json::Kind::text) {
      builder.add_knob(name.text, lists[name.text].items);
    }
  }
  if (builder.knobs() == 0 && lists.kind == Json::Kind::object) {
    for (const Json& list : lists.items) {
      builder.add_knob(list.key, list.items);
    }
  }
  return builder.knobs() > 0;
}

void read_cache_entry(const Json& entry, RecordingBuilder& builder) {
  builder.set_line(entry.line);
  const Json& time = entry["time"];
  const std::optional<double> time_ms = time.is_number() ? time.real : parse_real(time.text);
  std::string error = entry["__error__"].text;
  if (error.empty() && !time_ms) {
    error = time.text;
  }
  Trial trial;
  if (!error.empty()) {
    trial.status = failure_of(entry, cache_status(error));
    trial.log = "recorded as " + error;
  } else if (!time_ms) {
    builder.skip("it has no time");
    return;
  } else if (*time_ms * ms > 0 && *time_ms < failure_ms) {
    trial.time_s = *time_ms * ms;
    trial.samples_s = scaled_numbers(entry["times"], ms);
    for (const Json& member : entry.items) {
      if (is_metric(member, builder)) {
        trial.metrics[member.key] = member.real;
      }
    }
  } else {
    trial.status = Status::run_error;
    trial.log = "recorded with the time " + to_string(Value(*time_ms));
  }
  trial.phases = {.build_s = entry["compile_time"].real * ms,
                  .check_s = entry["verification_time"].real * ms,
                  .measure_s = entry["benchmark_time"].real * ms};
  builder.add(entry, std::move(trial));
}

class KernelTunerCache final : public JsonFormat {
public:
  explicit KernelTunerCache(JsonFile& file)
      : file_(file), has_knobs_(read_cache_header(file.header, file.builder)) {}

  bool next_entry() override { return file_.reader.next_key().has_value(); }

  void read_entry() override {
    if (has_knobs_) {
      read_cache_entry(file_.reader.value(), file_.builder);
    } else {
      early_entries_.push_back(file_.reader.value());
    }
  }

  void finish() override {
    if (file_.builder.knobs() == 0 && !read_cache_header(file_.header, file_.builder)) {
      file_.refuse(R"(has a "cache", but no "tune_params_keys" to name its knobs)");
    }
    for (const Json& entry : early_entries_) {
      read_cache_entry(entry, file_.builder);
    }
    file_.builder.finish(RecordingBuilder::Repeats::keep_latest);
  }

private:
  JsonFile& file_;
  bool has_knobs_;
  std::vector<Json> early_entries_; // Of a cache whose keys were sorted, which puts the header last.
};

} // namespace

std::unique_ptr<JsonFormat> open_kernel_tuner_cache(JsonFile& file, const std::string& key) {
  return key == "cache" && file.reader.enter('{') ? std::make_unique<KernelTunerCache>(file) : nullptr;
}

} // namespace ridgeline::importers
