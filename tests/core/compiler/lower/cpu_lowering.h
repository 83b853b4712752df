// Lowers a task for a CPU with AVX2.
#pragma once

#include "core/compiler/ir/print.h"
#include "core/compiler/lower/lower.h"
#include "core/compiler/schedule/cpu/scheduler.h"
#include "core/task/task.h"

#include <regex>

namespace ridgeline::testing {

// Knobs that `config` leaves out take their first allowed values.
inline schedule::CpuPlan planned(const std::string& task, const std::string& config, int threads = 1) {
  const schedule::Scheduler scheduler(parse_task_text(task).program(), {.isa = "avx2", .threads = threads});
  return scheduler.plan(scheduler.space().parse(config, {}));
}

// The IR after a pass, without the comments beside its lines.
inline std::string after(const std::string& pass, const schedule::CpuPlan& plan) {
  std::string text;
  std::ignore = lower::lower(plan, [&](const std::string& name, const ir::Module& module) {
    text = name == pass ? ir::to_string(module) : text;
  });
  return "\n" + std::regex_replace(text, std::regex(" +//.*"), "");
}

} // namespace ridgeline::testing
