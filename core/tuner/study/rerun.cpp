#include "core/tuner/study/rerun.h"

#include "core/base/error.h"
#include "core/device/measure/counters.h"
#include "core/device/measure/device_fit.h"
#include "core/tuner/study/resumption.h"

#include <fmt/core.h>

namespace ridgeline::study {
namespace {

// Lets a task that is slow to check in full be checked by sampling.
constexpr double budget_s = 10;

Trial find_trial(store::Library& library, const store::Study& study, std::optional<std::int64_t> number) {
  if (!number && !study.best) {
    throw InputError(fmt::format("study {} has no ok trial; --trial names one that failed", study.id));
  }
  const std::int64_t wanted = number ? *number : study.best->trial;
  const std::vector<Trial> found =
      wanted > 0 ? library.trials(study.id, wanted - 1, 1) : std::vector<Trial>();
  if (found.empty()) {
    throw InputError(fmt::format("study {} has no trial {}; it has {}", study.id, wanted, study.trials));
  }
  return found.front();
}

} // namespace

std::optional<Trial> rerun(store::Library& library, const Rerun& order, const std::stop_token& stop) {
  const store::Study study = library.study(order.study);
  switch (study.kind()) {
  case store::Kind::recording:
  case store::Kind::log:
    throw InputError(fmt::format("study {} holds recorded times, so it has no kernel to run", study.id));
  case store::Kind::network:
    throw InputError(fmt::format(
        "study {0} is a whole network; `ridgeline run {0} --profile` times its layers", study.id));
  case store::Kind::range:
    throw InputError(fmt::format(
        "study {0} has a range of sizes; `ridgeline explain {0}` lists the studies of its tuned sizes",
        study.id));
  case store::Kind::generated:
  case store::Kind::user_kernel:
  case store::Kind::sweep:
    break;
  }
  const Trial before = find_trial(library, study, order.trial);
  const Task task = parse_task_text(study.task);
  const measure::DeviceInfo info = known_device(study, task, "run again");
  measure::check_fits(task, info);
  // A CUDA runner reports that itself, with no need to ask first.
  if (const auto why = order.reads_counters && !(info.target.gpu && info.target.gpu->api == GpuApi::cuda)
                           ? measure::why_no_counters(info)
                           : std::nullopt) {
    throw WorkError("--counters: " + *why);
  }

  measure::DeviceOptions options{.timing = study.timing,
                                 .jobs = 1,
                                 .seed = study.seed,
                                 .reads_counters = order.reads_counters,
                                 .is_watched = true};
  options.timing.number = 1;
  options.timing.repeat = order.calls;
  options.timing.min_repeat_ms = 0;
  const std::unique_ptr<measure::Device> device = measure::open_device(task, info, options);
  if (!device->start(budget_s, {stop})) {
    return std::nullopt;
  }
  device->submit(before.config);
  std::optional<measure::Outcome> outcome = device->collect({stop});
  if (!outcome) {
    return std::nullopt;
  }
  outcome->trial.number = before.number;
  return std::move(outcome->trial);
}

} // namespace ridgeline::study
