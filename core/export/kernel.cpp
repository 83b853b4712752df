#include "core/export/kernel.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/device/measure/devices.h"
#include "core/device/measure/problem.h"
#include "core/device/measure/shipping.h"
#include "core/device/measure/single_build.h"
#include "core/results/nearest.h"
#include "core/space/trial/isa.h"
#include "core/tuner/study/transfer/fitted.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::exporting {
namespace {

// The nearest config in today's space, where the target or the code generator has changed since the kernel
// was tuned. It is checked if this machine can run it.
ExportedKernel adapted(ExportedKernel kernel, const std::vector<std::string>& extensions) {
  store::Study& study = kernel.study;
  const Task task = parse_task_text(study.task);
  const measure::Problem problem = measure::make_problem(task, study.target);
  kernel.config = study::fitted(study.knobs, kernel.config, problem);
  study.knobs = problem.space.knobs();
  kernel.artefact = measure::build_artefact(task, study.target, kernel.config, extensions);
  const std::optional<Trial> trial = measure::check_artefact(
      task, {.name = study.device, .target = study.target}, kernel.artefact, study.timing);
  if (trial && trial->status != Status::ok) {
    throw WorkError(fmt::format(
        "the kernel of study {} fails once it is built again for this export; tune the task again. {}",
        study.id, trial->log));
  }
  kernel.relative_error = trial ? trial->relative_error() : std::nullopt;
  return kernel;
}

// Whether today's space has a config with every one of its settings.
bool is_in_todays_space(const Task& task, const store::Study& study, const Config& config) {
  const measure::Problem problem = measure::make_problem(task, study.target);
  const std::vector<std::string> today =
      split(to_string(problem.space.knobs(), study::fitted(study.knobs, config, problem)), ',');
  return std::ranges::all_of(split(to_string(study.knobs, config), ','), [&](const std::string& setting) {
    return std::ranges::count(today, setting) > 0;
  });
}

ExportedKernel rebuild(store::Library& library, const store::Study& study, std::int64_t number,
                       bool must_be_ok) {
  const std::vector<Trial> found =
      number > 0 ? library.trials(study.id, number - 1, 1) : std::vector<Trial>();
  if (found.empty()) {
    throw InputError(fmt::format("study {} has no trial {}; it has {}", study.id, number, study.trials));
  }
  const Trial& trial = found.front();
  if (must_be_ok && trial.status != Status::ok) {
    throw InputError(
        fmt::format("trial {} ended in {}, so it cannot become a library", number, to_string(trial.status)));
  }
  const Task task = parse_task_text(study.task);
  // Which dot-product instructions another machine has is known only from its winner.
  const std::optional<Artefact> winner =
      study.device == "cpu" || study.target.gpu ? std::nullopt : library.artefact(study.id);
  if (study.generator != measure::generator_version(task, study.target)) {
    if (!is_in_todays_space(task, study, trial.config)) {
      throw InputError(
          fmt::format("the library keeps only the best kernel of study {}, and this release's code "
                      "generator cannot build trial {} again",
                      study.id, number));
    }
    return adapted({study, trial.config}, winner ? std::vector{winner->isa} : std::vector<std::string>());
  }
  return {study, trial.config,
          measure::build_artefact(task, study.target, trial.config,
                                  winner ? std::optional(std::vector{winner->isa}) : std::nullopt)};
}

ExportedKernel tuned_kernel(store::Library& library, const Order& order) {
  while (true) {
    const store::Study study = library.study(order.study);
    if (!order.trial && !study.best) {
      throw InputError(fmt::format("study {} has no ok trial, so it has no kernel to export", study.id));
    }
    const std::int64_t number = order.trial ? *order.trial : study.best->trial;
    std::optional<Artefact> artefact =
        study.best && study.best->trial == number ? library.artefact(study.id) : std::nullopt;
    if (!artefact) {
      // The source of a kernel that failed is worth reading, but nobody should call it.
      return rebuild(library, study, number, order.format != "llvm" && order.format != "asm");
    }
    // A running study may have found a new best between the two reads.
    if (const auto best = library.study(study.id).best; best && best->trial == number) {
      return {study, study.best->config, std::move(*artefact)};
    }
  }
}

} // namespace

ExportedKernel find_kernel(store::Library& library, const Order& order) {
  const Isa* isa = order.target.empty() ? nullptr : &find_isa(order.target);
  ExportedKernel kernel = tuned_kernel(library, order);
  const std::vector<Trial> trials = library.trials(
      order.study, order.trial.value_or(kernel.study.best ? kernel.study.best->trial : 0) - 1, 1);
  kernel.relative_error = trials.empty() ? std::nullopt : trials.front().relative_error();
  const Accuracy tuned =
      std::exchange(kernel.study.target.accuracy, order.accuracy.value_or(kernel.study.target.accuracy));
  if (kernel.study.target.accuracy != Accuracy::fast &&
      to_string(kernel.study.knobs, kernel.config).starts_with("algorithm=quantised")) {
    throw InputError(fmt::format(
        "study {}'s kernel rounds its activations to 8 bits, so it has no form of default accuracy; "
        "tune the task without --accuracy fast",
        kernel.study.id));
  }
  if (isa != nullptr && kernel.artefact.isa != isa->name) {
    kernel.study.target.isa = isa->base;
    kernel.study.device_model = "not measured; adapted from " + kernel.study.device_model;
    return adapted(kernel, isa->extensions());
  }
  const store::Study& study = kernel.study;
  const Task task = parse_task_text(study.task);
  const std::string config = to_string(study.knobs, kernel.config);
  const Accuracy own = measure::breaks_accuracy_rule(task, study.target, study.generator, config)
                           ? Accuracy::fast
                       : measure::may_have_guard(task, study.target, config) ? tuned
                                                                             : study.target.accuracy;
  return own == study.target.accuracy ? kernel : adapted(kernel, {kernel.artefact.isa});
}

} // namespace ridgeline::exporting
