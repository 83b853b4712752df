#include "core/network/run/ready.h"

#include "core/base/error.h"
#include "core/device/measure/shipping.h"
#include "core/network/lower/model_file.h"
#include "core/network/run/stored_plan.h"
#include "core/network/tune/candidates.h"

#include <deque>
#include <fmt/format.h>

namespace ridgeline::network {
namespace {

void lower_again(store::Library& library, const Network& network, Ready& ready) {
  if (!network.unsupported.empty()) {
    throw InputError(
        fmt::format("{} cannot run, since {}", network.model.path.string(), network.unsupported));
  }
  const LayerReport layer_report = ready.study ? layer_report_of(library, ready.study->id) : LayerReport();
  Candidates candidates(library, network, ready.device, layer_report.settings, true);
  const CandidatePlan candidate_plan = candidates.restore(layer_report);
  if (const auto fault = build(candidate_plan, ready.device, ready.timing.build_timeout_s, {})) {
    throw WorkError(*fault);
  }
  ready.plan = plan_of(network, candidate_plan, ready.device);
  ready.rows = candidates.rows(candidate_plan);
}

// Gives whether the study has a plan.
bool take_plan(store::Library& library, const std::function<importers::FileWeights()>& weights,
               Ready& ready) {
  std::optional<ExecutionPlan> plan =
      ready.study ? stored_plan(library, ready.study->id, weights) : std::nullopt;
  if (!plan) {
    return false;
  }
  ready.plan = std::move(*plan);
  ready.rows = layer_report_of(library, ready.study->id).rows;
  for (ExecutionPlan::Kernel& kernel : ready.plan.kernels) {
    if (!kernel.task.empty() && ready.device.target.accuracy != ready.study->target.accuracy &&
        measure::may_have_guard(parse_task_text(kernel.task), ready.device.target, kernel.config)) {
      kernel.is_checked = false;
    }
  }
  return true;
}

bool ran_on(const store::Study& study, const measure::DeviceInfo& device) {
  return study.device == device.name && study.device_model == device.model &&
         study.target.threads == device.target.threads && study.target.isa == device.target.isa &&
         study.target.accuracy == device.target.accuracy;
}

} // namespace

bool is_here(const measure::DeviceInfo& device) {
  return !device.is_remote();
}

Ready ready_network(store::Library& library, const store::Study& study, std::optional<Accuracy> accuracy) {
  Ready ready{{.name = study.device, .model = study.device_model, .target = study.target},
              parse_model(study.task),
              study,
              study.timing};
  ready.device.target.accuracy = accuracy.value_or(study.target.accuracy);
  if (!take_plan(library, [&] { return weights_of(study); }, ready)) {
    lower_again(library, load_again(study), ready);
  }
  return ready;
}

Ready ready_network(store::Library& library, Model model, measure::DeviceInfo device, const Wishes& wishes) {
  importers::FileWeights weights = importers::read_weights(model.path);
  relocate(library, model.path, weights.fingerprint);
  std::vector<store::Study> studies = library.studies();
  std::erase_if(studies, [&](const store::Study& study) {
    return !study.is_network() || study.fingerprint != weights.fingerprint;
  });
  const auto model_of = [&](const store::Study& study) {
    Model own = parse_model(study.task);
    own.path = model.path;
    return own;
  };
  // The latest first, and those of this device before the others.
  std::ranges::reverse(studies);
  std::ranges::stable_partition(studies,
                                [&](const store::Study& study) { return study.device == device.name; });
  if (!studies.empty() && !wishes.has_shapes) {
    const Model tuned = model_of(studies.front());
    std::tie(model.shapes, model.batches) = std::tie(tuned.shapes, tuned.batches);
  }
  if (!studies.empty() && studies.front().device == device.name) {
    const Target& tuned = studies.front().target;
    model.fuses = model.fuses && model_of(studies.front()).fuses;
    device.target.threads =
        wishes.has_threads ? device.target.threads : std::min(device.target.threads, tuned.threads);
  }
  const auto match = std::ranges::find_if(studies, [&](const store::Study& study) {
    return study.best && ran_on(study, device) && model_of(study).text() == model.text();
  });
  Ready ready{std::move(device), model};
  if (match != studies.end()) {
    ready.study = *match;
    ready.timing = match->timing;
  }
  if (!take_plan(library, [&] { return weights; }, ready)) {
    weights = {};
    lower_again(library, load(model, ready.device.target), ready);
  }
  return ready;
}

std::vector<Row> with_times(std::vector<Row> rows, const Timing& timing) {
  std::size_t sequence = 0;
  std::size_t step = 0;
  for (std::size_t i = 0; i < rows.size(); ++i, ++step) {
    if (i > 0 && rows[i].batch != rows[i - 1].batch) {
      ++sequence;
      step = 0;
    }
    const bool is_timed = sequence < timing.steps_s.size() && step < timing.steps_s[sequence].size();
    rows[i].time_s = is_timed ? std::optional(timing.steps_s[sequence][step]) : std::nullopt;
  }
  return rows;
}

void check_kernels(Ready& ready) {
  std::deque<Option> options;
  std::deque<LayerKernel> rebuilt;
  std::vector<LayerKernel*> wanted;
  for (const ExecutionPlan::Kernel& kernel : ready.plan.kernels) {
    if (!kernel.is_checked) {
      const bool is_tuned = std::ranges::any_of(
          ready.rows, [&](const Row& row) { return row.task == kernel.task && row.by == "tuned"; });
      options.push_back({.task = kernel.task, .title = kernel.title});
      wanted.push_back(&rebuilt.emplace_back(LayerKernel{
          .option = &options.back(), .config = is_tuned ? kernel.config : "", .is_carried = is_tuned}));
    }
  }
  build_kernels(wanted, ready.device, ready.timing, {}, Checking::yes);
  for (auto next = rebuilt.begin(); ExecutionPlan::Kernel & kernel : ready.plan.kernels) {
    if (kernel.is_checked) {
      continue;
    }
    if (!next->code) {
      throw WorkError(fmt::format("{} cannot be shipped: {}", kernel.title, next->fault));
    }
    kernel = {kernel.task, kernel.title, next->config, true, std::move(*next->code)};
    ++next;
  }
}

} // namespace ridgeline::network
