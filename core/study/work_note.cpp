#include "core/study/work_note.h"

#include "core/base/error.h"
#include "core/measure/devices.h"
#include "core/schedule/algorithms.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::study {
namespace {

constexpr double most_noted_share = 0.95;

schedule::Algorithm algorithm_of(const store::Study& study, const Config& config, const Task& task) {
  if (task.generator == 1) {
    return schedule::direct_algorithm(task.program);
  }
  if (study.target.gpu) {
    return schedule::gpu_algorithm(task.program);
  }
  const std::vector<schedule::Algorithm> algorithms = schedule::cpu_algorithms(task.program, Accuracy::fast);
  const bool has_knob = !study.knobs.empty() && study.knobs.front().name == schedule::algorithm_knob;
  const auto found = std::ranges::find(algorithms,
                                       has_knob ? to_string(study.knobs.front().values.at(config.front()))
                                                : algorithms.front().name,
                                       &schedule::Algorithm::name);
  return found != algorithms.end() ? *found : schedule::direct_algorithm(task.program);
}

} // namespace

std::string work_note(const store::Study& study, const Config& config) {
  if (study.recorded || !study.fingerprint.empty() || !study.flops) {
    return "";
  }
  try {
    const Task task = measure::stored_task(study.task, study.generator, study.target);
    if (task.kernel) {
      return "";
    }
    const schedule::Algorithm algorithm = algorithm_of(study, config, task);
    const bool folds_constants = !study.target.gpu && task.generator != 1;
    const double share =
        (folds_constants ? schedule::flops_in_a_call(algorithm.program) : algorithm.program.flops()) /
        *study.flops;
    return share < most_noted_share
               ? fmt::format("{} does {:.2g}% of the plain formula's work, which is what GFLOPS count",
                             algorithm.name, 100 * share)
               : "";
  } catch (const InputError&) {
    return "";
  }
}

} // namespace ridgeline::study
