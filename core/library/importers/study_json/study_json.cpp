#include "core/library/importers/study_json/study_json.h"

#include "core/base/error.h"

#include <fmt/core.h>

#include <cmath>

namespace ridgeline::importers {
namespace {

void read_own_knobs(const Json& header, RecordingBuilder& builder) {
  for (const Json& knob : header["space"]["knobs"].items) {
    builder.add_knob(knob["name"].text, knob["values"].items);
  }
}

void read_own_trial(const Json& entry, RecordingBuilder& builder) {
  builder.set_line(entry.line);
  const std::optional<Status> status = parse_status(entry["status"].text);
  const double time_s = entry["time_s"].real;
  if (!status || (status == Status::ok && !(time_s > 0 && std::isfinite(time_s)))) {
    builder.skip(status ? "it has no time" : "its status is unknown");
    return;
  }
  const Json& phases = entry["phases"];
  Trial trial{.status = *status,
              .time_s = time_s,
              .samples_s = scaled_numbers(entry["samples_s"], 1),
              .log = entry["log"].text,
              .phases = {.build_s = phases["build_s"].real,
                         .check_s = phases["check_s"].real,
                         .measure_s = phases["measure_s"].real}};
  for (const Json& metric : entry["metrics"].items) {
    // A recording is ranked by its times alone.
    if (metric.is_number() && metric.key != "cost") {
      trial.metrics[metric.key] = metric.real;
    }
  }
  builder.add(entry["config"], std::move(trial));
}

void describe_own_study(const Json& header, Recording& recording) {
  recording.kernel = header["settings"]["kernel"].text;
  recording.device = header["study"]["device_model"].text;
  if (const Json& accuracy = header["study"]["accuracy"]; accuracy.kind != Json::Kind::null) {
    if (accuracy.text != "default" && accuracy.text != "fast") {
      throw InputError(fmt::format(R"({}, line {}: "accuracy" must be "default" or "fast")",
                                   recording.path.string(), accuracy.line));
    }
    recording.accuracy = accuracy.text;
  }
  if (const double flops = header["settings"]["flops"].real; flops > 0 && std::isfinite(flops)) {
    recording.flops = flops;
  }
}

class StudyJson final : public JsonFormat {
public:
  explicit StudyJson(JsonFile& file) : file_(file) {
    if (file.header["settings"]["generator"].text.starts_with("network-")) {
      file.refuse("holds a whole network's times, which are no space to search; to bring a network over, use "
                  "`ridgeline library merge`");
    }
    read_own_knobs(file.header, file.builder);
  }

  bool next_entry() override { return file_.reader.next_item(); }
  void read_entry() override { read_own_trial(file_.reader.value(), file_.builder); }

  void finish() override {
    file_.builder.finish(RecordingBuilder::Repeats::keep_fastest);
    describe_own_study(file_.header, file_.recording);
  }

private:
  JsonFile& file_;
};

} // namespace

std::unique_ptr<JsonFormat> open_study_json(JsonFile& file, const std::string& key) {
  return key == "trials" && file.header["format"].text == "ridgeline-study" && file.reader.enter('[')
             ? std::make_unique<StudyJson>(file)
             : nullptr;
}

} // namespace ridgeline::importers
