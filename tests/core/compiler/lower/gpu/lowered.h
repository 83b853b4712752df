// Lowers a task for sm_90.
#pragma once

#include "core/compiler/ir/print.h"
#include "core/compiler/lower/gpu/lower.h"
#include "core/compiler/schedule/gpu/scheduler.h"
#include "core/device/backend/cuda/architecture.h"
#include "core/task/task.h"

#include <regex>

namespace ridgeline::testing {

// Knobs that `config` leaves out follow the first seed config.
inline ir::Module lowered(const std::string& task, const std::string& config,
                          const lower::Observer& observe = {}) {
  const schedule::gpu::Scheduler scheduler(parse_task_text(task).program(), cuda::target_of(90));
  const Config seed = scheduler.prior().seed_configs.front();
  return lower::gpu::lower(scheduler.plan(config.empty() ? seed : scheduler.space().parse(config, seed)),
                           observe);
}

// The IR after a pass, without the comments beside its lines.
inline std::string after(const std::string& pass, const std::string& task, const std::string& config) {
  std::string text;
  lowered(task, config, [&](const std::string& name, const ir::Module& module) {
    text = name == pass ? ir::to_string(module, ir::Detail::brief) : text;
  });
  return "\n" + std::regex_replace(text, std::regex(" +//.*"), "");
}

} // namespace ridgeline::testing
