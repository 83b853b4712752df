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

} // namespace ridgeline::importers
