#include "core/export/data/csv.h"

#include "core/base/text.h"

#include <fmt/core.h>

namespace ridgeline::exporting {
namespace {

std::string number(std::optional<double> value) {
  return value ? fmt::format("{}", *value) : "";
}

std::string csv_row(const store::Study& study, const Trial& trial) {
  const bool ok = trial.status == Status::ok;
  std::string line =
      fmt::format("{},{},{},{},{},{}", trial.number, to_string(trial.status), ok ? number(trial.time_s) : "",
                  ok ? number(trial.ci_s) : "", ok ? number(study.gflops(trial.time_s)) : "", trial.wall_s);
  for (std::size_t knob = 0; knob < study.knobs.size(); ++knob) {
    const Value& value = study.knobs[knob].values[trial.config[knob]];
    line +=
        "," + (std::holds_alternative<std::string>(value) ? csv_text(to_string(value)) : to_string(value));
  }
  return line + "," + csv_text(trial.log.substr(0, trial.log.find('\n'))) + "\n";
}

} // namespace

std::string csv_text(std::string_view text) {
  std::string cell(text);
  if (trim(text).find_first_of("=+-@") == 0 || text.find_first_of("\t\r") == 0) {
    cell.insert(0, 1, '\'');
  }
  // Some spreadsheets split at semicolons and tabs too.
  return cell.find_first_of(",;\"\t\r\n") == std::string::npos ? cell
                                                               : '"' + join(split(cell, '"'), "\"\"") + '"';
}

std::string study_csv(store::Library& library, const store::Study& study) {
  std::string text = "number,status,time_s,ci_s,gflops,wall_s";
  for (const Knob& knob : study.knobs) {
    text += "," + csv_text(knob.name);
  }
  text += ",cause\n";
  library.for_each_trial(study.id, [&](const Trial& trial) { text += csv_row(study, trial); });
  return text;
}

std::string features_heading(const FeatureSet& features) {
  std::string text = "study,task,number,status,time_s";
  for (const std::string& column : features.columns) {
    text += "," + csv_text(column);
  }
  return text + "\n";
}

std::string features_rows(store::Library& library, const store::Study& study, const FeatureSet& features) {
  std::string text;
  library.for_each_trial(study.id, [&](const Trial& trial) {
    text += fmt::format("{},{},{},{},{}", study.id, csv_text(study.task), trial.number,
                        to_string(trial.status), trial.status == Status::ok ? number(trial.time_s) : "");
    for (const float value : features.of(trial.config)) {
      text += fmt::format(",{}", value);
    }
    text += "\n";
  });
  return text;
}

} // namespace ridgeline::exporting
