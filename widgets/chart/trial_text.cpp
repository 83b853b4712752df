#include "widgets/chart/trial_text.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "widgets/chart/chart.h"
#include "widgets/state/selection.h"
#include "widgets/state/study_facts.h"
#include "widgets/theme/controls.h"

#include <fmt/core.h>

#include <cmath>

namespace ridgeline::widgets {

QString result_name(const store::Study& study) {
  return QString(study.recorded ? "recorded " : "") + qs(Gauge::of(study).name);
}

QString describe_trial(const store::Study& study, const Trial& trial) {
  const std::string name = "Trial " + format_count(trial.number) + " · ";
  if (trial.status != Status::ok) {
    return qs(name + to_string(trial.status));
  }
  const Gauge gauge = Gauge::of(study);
  const std::string speed = gauge.is_time() ? "" : gauge.describe(trial.cost()) + " · ";
  return qs(name + speed + format_time(trial.time_s) + (study.recorded ? ", recorded" : ""));
}

std::string describe_metrics(const Trial& trial) {
  std::map<std::string, double> rest = trial.metrics;
  std::vector<std::string> parts;
  const auto add = [&](const char* name, const auto& write) {
    if (const auto entry = rest.extract(name); entry && entry.mapped() != 0) {
      parts.push_back(write(entry.mapped()));
    }
  };
  const auto whole = [](const char* unit) {
    return [unit](double value) { return format_count(std::llround(value)) + unit; };
  };
  if (const auto error = rest.extract(relative_error_metric)) {
    parts.push_back(error.mapped() == 0 ? "exact" : "error " + format_error(error.mapped()));
  }
  add("gib_s", [](double value) { return format_number(value) + " GiB/s"; });
  add("energy_j", [](double value) { return format_number(value) + " J"; });
  add("blocks", whole(" blocks"));
  add("registers", whole(" registers"));
  add("spill_bytes", [](double value) { return format_bytes(value) + " spilled"; });
  add("shared_bytes", [](double value) { return format_bytes(value) + " shared"; });
  add("occupancy", [](double value) { return fmt::format("{:.0f}% occupancy", 100 * value); });
  add("achieved_occupancy", [](double value) { return fmt::format("{:.0f}% achieved", 100 * value); });
  add("dram_read_bytes", [](double value) { return format_bytes(value) + " read from DRAM"; });
  add("dram_written_bytes", [](double value) { return format_bytes(value) + " written to DRAM"; });
  add("l2_hit_rate", [](double value) { return fmt::format("{:.0f}% L2 hits", 100 * value); });
  add("cycles", whole(" cycles"));
  add("instructions", whole(" instructions"));
  add("l1_misses", whole(" L1 misses"));
  add("cache_misses", whole(" cache misses"));
  add("branch_misses", whole(" branch misses"));
  add("sm_clock_mhz", whole(" MHz"));
  add("memory_clock_mhz", whole(" MHz memory"));
  add("power_w", whole(" W"));
  add("temperature_c", whole(" °C"));
  add("throttled", [](double) { return "throttled"; });
  // These say how it was measured, or are shown elsewhere.
  for (const char* name : {"bytes", "cost", "gflops", disturbed_metric}) {
    rest.erase(name);
  }
  for (const auto& [name, value] : rest) {
    parts.push_back(name + " " + format_number(value));
  }
  // A line breaks between the parts, and not within one.
  for (std::string& part : parts) {
    part = join(split(part, ' '), "\u00a0");
  }
  return join(parts, " · ");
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
  // Any other figure gets a last column.
  const Gauge gauge = Gauge::of(study);
  const bool other = !gauge.is_time() && gauge.word != "gflops";
  text += (other ? ',' + csv_text(gauge.name) : "") + '\n';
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
    text += !other ? "\n" : ok ? fmt::format(",{:.6g}\n", gauge.figure(trial.cost())) : ",\n";
  }
  return text;
}

} // namespace ridgeline::widgets
