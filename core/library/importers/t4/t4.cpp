#include "core/library/importers/t4/t4.h"

#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ridgeline::importers {
namespace {

// The format's own words are matched whatever their case and padding.
std::string word_of(const Json& json) {
  return plain_word(json.text);
}

std::string unknown_unit(const std::string& unit) {
  return fmt::format("the unit of time '{}' is none of s, ms, us and ns", unit);
}

// The measurement named "time", or else an objective that is a time, as KTT's TotalDuration is.
const Json* find_time(const Json& result) {
  const std::vector<Json>& measurements = result["measurements"].items;
  auto found =
      std::ranges::find_if(measurements, [](const Json& each) { return word_of(each["name"]) == "time"; });
  for (const Json& objective : result["objectives"].items) {
    if (found == measurements.end()) {
      found = std::ranges::find_if(measurements, [&](const Json& each) {
        const std::string name = word_of(each["name"]);
        return name == word_of(objective) &&
               (seconds_in(word_of(each["unit"])) || name.ends_with("duration") || name.ends_with("time"));
      });
    }
  }
  return found == measurements.end() ? nullptr : &*found;
}

// KTT writes every knob's value in quotes.
Json with_numbers(Json settings) {
  for (Json& setting : settings.items) {
    if (const auto whole = parse_integer(setting.text); whole && std::to_string(*whole) == setting.text) {
      setting.kind = Json::Kind::integer;
      setting.integer = *whole;
    } else if (const auto real = parse_real(setting.text); real && std::to_string(*real) == setting.text) {
      setting.kind = Json::Kind::real;
      setting.real = *real;
    }
  }
  return settings;
}

} // namespace

Status t4_status(const std::string& invalidity) {
  return invalidity == "compile"       ? Status::build_error
         : invalidity == "timeout"     ? Status::run_timeout
         : invalidity == "correctness" ? Status::wrong_answer
                                       : Status::run_error;
}

namespace {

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

void T4Reader::read(JsonReader& reader, const Json& header) {
  const Json result = reader.value();
  builder_.set_line(result.line);
  const Json& settings = result["configuration"];
  const std::string invalidity = word_of(result["invalidity"]);
  if (settings.kind != Json::Kind::object || settings.items.empty()) {
    builder_.skip("it has no configuration");
    return;
  }
  if (invalidity == "constraints" && failure_of(result, Status::ok) == Status::ok) {
    builder_.skip("it breaks a constraint");
    return;
  }
  if (builder_.knobs() == 0) {
    for (const Json& setting : settings.items) {
      builder_.add_knob(setting.key, {});
    }
  }
  for (const Json& setting : settings.items) {
    if (!builder_.is_knob(setting.key)) {
      reader.fail(fmt::format("this result has the knob '{}', which the first one lacks", setting.key));
    }
  }

  Trial trial;
  const Json* time = find_time(result);
  for (const Json& measurement : result["measurements"].items) {
    if (&measurement != time && measurement["value"].is_number()) {
      trial.metrics[measurement["name"].text] = measurement["value"].real;
    }
  }
  const std::string unit = time == nullptr ? "" : word_of((*time)["unit"]);
  if (!invalidity.empty() && invalidity != "correct") {
    trial.status = failure_of(result, t4_status(invalidity));
    trial.log = fmt::format("recorded as invalid, for '{}'", invalidity);
  } else if (time == nullptr) {
    builder_.skip("it has no measurement named 'time', and no objective that is a time");
    return;
  } else if (!unit.empty() && !seconds_in(unit)) {
    reader.fail(unknown_unit(unit));
  } else {
    const Json& value = (*time)["value"];
    const double number = value.is_number() ? value.real : parse_real(value.text).value_or(0);
    if (number > 1e-300 && number < 1e20) {
      trial.time_s = number * seconds_in(unit).value_or(1);
    } else {
      trial.status = Status::run_error;
      trial.log = "recorded with no usable time";
    }
  }
  const Json& times = result["times"];
  trial.samples_s = scaled_numbers(times["runtimes"], 1);
  trial.phases = {.build_s = times["compilation"].real + times["compilation_time"].real,
                  .check_s = times["validation"].real};
  // `times` has no unit of its own. Where a run agrees with the measurement, it is in the measurement's.
  if (const auto unit_s = seconds_in(unit); unit_s && !trial.samples_s.empty()) {
    const double ratio = trial.samples_s.front() * *unit_s / trial.time_s;
    times_unit_s_ = ratio > 0.5 && ratio < 2 ? unit_s : times_unit_s_;
  }
  if (header["metadata"]["autotuner"].text == "KTT" ? builder_.add(with_numbers(settings), std::move(trial))
                                                    : builder_.add(settings, std::move(trial))) {
    in_seconds_.push_back(!unit.empty());
  }
}

RecordingBuilder::Correction T4Reader::unit_of(const Json& header, const std::filesystem::path& path) const {
  const std::string unit = word_of(header["metadata"]["timeunit"]);
  const std::optional<double> seconds = seconds_in(unit.empty() ? "ms" : unit);
  if (!seconds) {
    throw InputError(fmt::format("{}, metadata: {}", path.string(), unknown_unit(unit)));
  }
  const double times_s = unit.empty() ? times_unit_s_.value_or(*seconds) : *seconds;
  return [this, unit_s = *seconds, times_s](std::size_t entry, Trial& trial) {
    trial.time_s *= in_seconds_[entry] ? 1 : unit_s;
    trial.phases.build_s *= times_s;
    trial.phases.check_s *= times_s;
    for (double& sample_s : trial.samples_s) {
      sample_s *= times_s;
      trial.phases.measure_s += sample_s;
    }
  };
}

class T4Results final : public JsonFormat {
public:
  explicit T4Results(JsonFile& file) : file_(file), results_(file.builder) {}

  bool next_entry() override { return file_.reader.next_item(); }
  void read_entry() override { results_.read(file_.reader, file_.header); }

  void finish() override {
    file_.builder.finish(RecordingBuilder::Repeats::keep_latest,
                         results_.unit_of(file_.header, file_.recording.path));
    if (file_.recording.device.empty()) {
      file_.recording.device = file_.header["metadata"]["device"].text;
    }
  }

private:
  JsonFile& file_;
  T4Reader results_;
};

} // namespace

std::unique_ptr<JsonFormat> open_t4(JsonFile& file, const std::string& key) {
  return key == "results" && file.reader.enter('[') ? std::make_unique<T4Results>(file) : nullptr;
}

} // namespace ridgeline::importers
