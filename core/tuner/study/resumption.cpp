#include "core/tuner/study/resumption.h"

#include "core/base/error.h"
#include "core/device/measure/problem.h"
#include "core/space/narrowing.h"
#include "core/task/user_kernel/kernel.h"
#include "core/tuner/study/range/range_report.h"
#include "core/tuner/study/transfer/fitted.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::study {

void refuse(const store::Study& study, const char* done, const std::string& cause) {
  throw InputError(fmt::format("study {} cannot be {}: {}. It can still be shown and exported; to go on, "
                               "run: ridgeline tune {}{}",
                               study.id, done, cause, study.task,
                               study.device == "cpu" ? "" : " --device " + study.device));
}

measure::DeviceInfo known_device(const store::Study& study, const Task& task, const char* done) {
  if (const std::string generator = measure::generator_version(task, study.target);
      study.generator != generator) {
    refuse(study, done,
           fmt::format("it was made by code generator {}, and this is {}", study.generator, generator));
  }
  if (task.fingerprint() != study.fingerprint) {
    refuse(study, done, "its kernel has been changed since");
  }
  return same_device(study, done);
}

measure::DeviceInfo same_device(const store::Study& study, const char* done) {
  measure::DeviceInfo info = measure::find_device(study.device, 0);
  if (info.model != study.device_model) {
    refuse(study, done, fmt::format("it was measured on {}, and this is {}", study.device_model, info.model));
  }
  if (!study.target.gpu && info.cores < study.target.threads) {
    refuse(study, done,
           fmt::format("it uses {} threads, and only {} can run here", study.target.threads, info.cores));
  }
  if (info.target.vector_bytes() < study.target.vector_bytes()) {
    refuse(study, done,
           fmt::format("it needs {}, and this device has {}", study.target.isa, info.target.isa));
  }
  info.target = study.target;
  return info;
}

std::vector<Config> top_configs(store::Library& library, const store::Study& study, std::size_t count) {
  if (!study.best) {
    return {};
  }
  std::multimap<double, Config> top{{0, study.best->config}};
  library.for_each_trial(study.id, [&](const Trial& trial) {
    if (trial.status == Status::ok && trial.number != study.best->trial) {
      top.emplace(trial.cost(), trial.config);
    }
    if (top.size() > count) {
      top.erase(std::prev(top.end()));
    }
  });
  std::vector<Config> configs;
  for (auto& [cost, config] : top) {
    configs.push_back(std::move(config));
  }
  return configs;
}

bool has_other_generator(const store::Study& study) {
  return (study.kind() == store::Kind::generated || study.is_range()) &&
         study.generator != measure::generator_version(parse_task_text(study.task), study.target);
}

StudyPlan plan_with_settings_of(const store::Study& study, Task task) {
  StudyPlan plan{.task = std::move(task),
                 .device = same_device(study, "resumed").name,
                 .threads = study.target.gpu ? 0 : study.target.threads,
                 .jobs = study.jobs,
                 .seed = study.seed,
                 .timing = study.timing,
                 .transfer = study.transfer,
                 .model = study.model.empty() ? std::nullopt : std::optional(study.model),
                 .objective = study.objective,
                 .accuracy = study.accuracy,
                 .target = study.target};
  if (study.strategy != single_config && study.strategy != remeasuring) {
    plan.strategy = study.strategy;
    plan.options = study.options;
  }
  return plan;
}

StudyPlan successor_plan(store::Library& library, const store::Study& study) {
  constexpr std::size_t max_carried_configs = 8;
  StudyPlan plan = plan_with_settings_of(study, parse_task_text(study.task));
  const measure::Problem problem = problem_of(plan);
  const std::vector<Knob>& knobs = problem.space.knobs();
  if (study.is_range()) {
    for (const RangeKernel& kernel : range_report_of(library, study.id).kernels) {
      plan.first_configs.push_back(to_string(knobs, fitted(kernel.config, problem)));
    }
    return plan;
  }
  // A narrowing is kept where today's space still has its knob and values.
  for (const std::string& term : terms_of(study.knobs, study.narrowing)) {
    try {
      static_cast<void>(parse_narrowing(knobs, {term}));
      plan.only.push_back(term);
    } catch (const InputError&) {
      continue;
    }
  }
  for (const Config& config : top_configs(library, study, max_carried_configs)) {
    if (std::string text = to_string(knobs, fitted(study.knobs, config, problem));
        std::ranges::count(plan.first_configs, text) == 0) {
      plan.first_configs.push_back(std::move(text));
    }
  }
  return plan;
}

std::string successor_note(store::StudyId old, store::StudyId successor) {
  return fmt::format("study {} goes on as study {}, from its best configs, since another version of the code "
                     "generator made it",
                     old, successor);
}

} // namespace ridgeline::study
