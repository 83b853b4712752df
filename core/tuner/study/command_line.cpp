#include "core/base/text.h"
#include "core/device/measure/replay.h"
#include "core/tuner/study/study.h"

#include <fmt/core.h>

namespace ridgeline::study {

std::string command_line(const StudyPlan& plan) {
  std::string line = "ridgeline tune " + plan.task.text;
  const auto add = [&](const char* flag, const auto& value) {
    line += fmt::format(" {} {}", flag, shell_quote(fmt::format("{}", value)));
  };
  const auto add_changed = [&](const char* flag, const auto& value, const auto& usual) {
    if (value != usual) {
      add(flag, value);
    }
  };
  const auto add_given = [&](const char* flag, const auto& value) {
    if (value) {
      add(flag, *value);
    }
  };
  const StudyPlan usual;
  add_changed("--device", plan.device, measure::default_device(plan.task));
  add_changed("--threads", plan.threads, usual.threads);
  add_changed("--jobs", plan.jobs, usual.jobs);
  add_changed("--objective", plan.objective, usual.objective);
  add_changed("--accuracy", plan.accuracy, plan.task.recording() ? plan.accuracy : usual.accuracy);
  add_changed("--strategy", plan.strategy, usual.strategy);
  for (const auto& [name, value] : plan.options) {
    add("--option", name + "=" + value);
  }
  for (const std::string& term : plan.only) {
    add("--only", term);
  }
  add_given("--model", plan.model);
  line += plan.transfer ? "" : " --no-transfer";
  line += plan.counters ? " --counters" : "";
  add_given("--trials", plan.budget.trials);
  add_given("--time", plan.budget.time_s);
  add_given("--early-stop", plan.budget.early_stop);
  add_given("--seed", plan.seed);
  add_given("--config", plan.config);
  add_changed("--number", plan.timing.number, usual.timing.number);
  add_changed("--repeat", plan.timing.repeat, usual.timing.repeat);
  add_changed("--min-repeat-ms", plan.timing.min_repeat_ms, usual.timing.min_repeat_ms);
  add_changed("--timeout", plan.timing.timeout_s, usual.timing.timeout_s);
  add_changed("--build-timeout", plan.timing.build_timeout_s, usual.timing.build_timeout_s);
  return plan.timing.flush_cache ? line + " --flush-cache" : line;
}

} // namespace ridgeline::study
