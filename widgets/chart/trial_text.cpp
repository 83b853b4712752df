#include "widgets/chart/trial_text.h"

#include "core/base/units.h"
#include "widgets/chart/chart.h"
#include "widgets/state/selection.h"
#include "widgets/state/study_facts.h"
#include "widgets/theme/controls.h"

#include <fmt/core.h>

namespace ridgeline::widgets {

QString result_name(const store::Study& study) {
  return QString(study.recorded ? "recorded " : "") + (has_gflops(study) ? "GFLOPS" : "time");
}

QString describe_trial(const store::Study& study, const Trial& trial) {
  const std::string name = "Trial " + format_count(trial.number) + " · ";
  if (trial.status != Status::ok) {
    return qs(name + to_string(trial.status));
  }
  const std::string speed =
      has_gflops(study) ? format_number(study.gflops(trial.time_s).value_or(0)) + " GFLOPS · " : "";
  return qs(name + speed + format_time(trial.time_s) + (study.recorded ? ", recorded" : ""));
}

std::string csv_value(const Value& value) {
  return std::holds_alternative<std::string>(value) ? csv_text(to_string(value)) : to_string(value);
}

std::string trials_csv(const Selection& selection) {
  const store::Study& study = selection.study();
  std::string text = "number,status,wall_s,time_s,gflops";
  for (const Knob& knob : study.knobs) {
    text += ',' + csv_text(knob.name);
  }
  text += '\n';
  for (std::size_t index = 0; index < selection.trials().size(); ++index) {
    if (!selection.passes(index)) {
      continue;
    }
    const Trial& trial = selection.trials()[index];
    const bool ok = trial.status == Status::ok;
    text += fmt::format(
        "{},{},{:.6g},{},{}", trial.number, to_string(trial.status), trial.wall_s,
        ok ? fmt::format("{:.6g}", trial.time_s) : "",
        ok && has_gflops(study) ? fmt::format("{:.6g}", study.gflops(trial.time_s).value_or(0)) : "");
    for (std::size_t knob = 0; knob < study.knobs.size(); ++knob) {
      text += ',' + csv_value(study.knobs[knob].values.at(trial.config.at(knob)));
    }
    text += '\n';
  }
  return text;
}

} // namespace ridgeline::widgets
