#include "core/network/tune/tuning.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/network/lower/model_file.h"
#include "core/network/run/ready.h"
#include "core/network/tune/task_scheduler.h"
#include "core/tuner/search/strategies.h"
#include "core/tuner/study/resumption.h"

#include <fmt/core.h>

#include <random>

namespace ridgeline::network {
namespace {

void check_plan(const NetworkPlan& plan) {
  const study::StudyPlan& each = plan.each;
  for (const auto& [is_given, option] :
       {std::pair(each.config.has_value(), "--config"), std::pair(!each.only.empty(), "--only"),
        std::pair(each.objective != "time", "--objective"), std::pair(each.counters, "--counters")}) {
    if (is_given) {
      throw InputError(
          fmt::format("{} is for one task, not a network; `ridgeline tasks` lists those", option));
    }
  }
  const std::vector<std::string> layouts{"nchw", "nhwc", "blocked"};
  if (const std::string& layout = plan.settings.layout;
      !layout.empty() && std::ranges::count(layouts, layout) == 0) {
    throw InputError(unknown_name("layout", layout, layouts));
  }
  search::find_strategy(each.strategy).check(each.options);
  study::check_budget(each.budget);
}

store::Study new_study(const NetworkPlan& plan, const Network& network, const measure::DeviceInfo& device) {
  store::Study study;
  study.created_unix_s = now_unix_s();
  study.task = plan.model.text();
  study.title = plan.model.path.stem().string() + (is_here(device) ? "" : ", sum of layers");
  study.flops = network.flops() > 0 ? std::optional(network.flops()) : std::nullopt;
  study.device = device.name;
  study.device_model = device.model;
  study.target = device.target;
  study.accuracy = plan.each.accuracy;
  study.generator = generator;
  study.fingerprint = network.fingerprint();
  study.knobs = {plan_knob()};
  study.space_size = {static_cast<double>(study.knobs[0].values.size()), true};
  study.strategy = plan.each.strategy;
  study.options = plan.each.options;
  study.transfer = plan.each.transfer;
  study.model =
      plan.each.model ? std::filesystem::absolute(*plan.each.model).lexically_normal().string() : "";
  study.seed = plan.each.seed ? *plan.each.seed : std::random_device()();
  study.jobs = plan.each.jobs;
  study.timing = plan.each.timing;
  study.budget = plan.each.budget;
  if (!study.budget.time_s && !study.budget.trials && !study.budget.early_stop) {
    study.budget.time_s = default_time_s;
  }
  study.check =
      "each task's configs are checked against its reference, and whole candidate plans against each other";
  return study;
}

} // namespace

store::Study tune(store::Library& library, const NetworkPlan& plan, const Hooks& hooks) {
  const double began_s = now_s();
  check_plan(plan);
  const measure::DeviceInfo device = study::device_of(plan.each);
  if (measure::is_architecture(device.name)) {
    throw InputError(device.name + " is no GPU, so no network can be timed on it; use cuda:0");
  }
  if (device.target.gpu && plan.settings.layout == "blocked") {
    throw InputError("--layout blocked is for the CPU; " + device.name + " takes nchw or nhwc");
  }
  const Network network = load(plan.model, device.target);
  if (network.nets.front().layers.empty()) {
    throw InputError(
        fmt::format("{} has nothing to tune: {}", plan.model.path.string(), network.unsupported));
  }
  relocate(library, plan.model.path, network.fingerprint());
  store::Study study = new_study(plan, network, device);
  study.id = library.create(study);
  return schedule_tasks(library, {study, {.settings = plan.settings}, network, device, began_s}, hooks);
}

store::Study resume(store::Library& library, store::StudyId id, const store::Budget& more,
                    const Hooks& hooks) {
  const double began_s = now_s();
  study::check_budget(more);
  const store::Study before = library.study(id);
  const measure::DeviceInfo device = study::same_device(before, "resumed");
  const Network network = load_again(before);
  library.claim(id);
  store::Study study = library.study(id);
  LayerReport layer_report = layer_report_of(library, id);
  store::Budget& budget = study.budget;
  const bool is_spent = before.state == store::State::done ||
                        study.wall_s >= budget.time_s.value_or(HUGE_VAL) ||
                        layer_report.layer_trials >= budget.trials.value_or(INT64_MAX);
  if (more.time_s || more.trials || more.early_stop) {
    budget = {.trials = more.trials ? std::optional(layer_report.layer_trials + *more.trials) : std::nullopt,
              .time_s = more.time_s ? std::optional(study.wall_s + *more.time_s) : std::nullopt,
              .early_stop = more.early_stop};
  } else if (is_spent) {
    budget = {.time_s = study.wall_s + default_time_s};
  }
  study.state = store::State::running;
  study.message.clear();
  return schedule_tasks(library, {study, std::move(layer_report), network, device, began_s}, hooks);
}

std::string command_line(const NetworkPlan& plan) {
  study::StudyPlan each = plan.each;
  const Settings& settings = plan.settings;
  each.task = {.text = plan.model.text() + (settings.allows_vendor ? " --allow-vendor" : "") +
                       (settings.shares_equally ? " --equal-shares" : "") +
                       (settings.layout.empty() ? "" : " --layout " + shell_quote(settings.layout))};
  return study::command_line(each);
}

} // namespace ridgeline::network
