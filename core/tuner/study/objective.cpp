#include "core/tuner/study/objective.h"

#include <fmt/core.h>

#include <cmath>

namespace ridgeline::study {
namespace {

constexpr std::string_view maximum = "max:";

double number_from(const Formula& formula, const Config& config) {
  return std::visit(
      [&]<typename T>(const T& held) -> double {
        if constexpr (std::is_arithmetic_v<T>) {
          return static_cast<double>(held);
        }
        throw InputError(formula.place(), "this must give a number");
      },
      formula.value(config).held);
}

// Those that a trial on this device has, energy apart.
std::vector<std::string> figures_on(const measure::DeviceInfo& device) {
  std::vector<std::string> names{"time_s"};
  if (device.target.gpu) {
    names.insert(names.end(), {"blocks", "shared_bytes"});
  }
  if (device.target.gpu && device.target.gpu->api == GpuApi::cuda) {
    names.insert(names.end(), {"registers", "spill_bytes", "occupancy", "sm_clock_mhz", "memory_clock_mhz",
                               "temperature_c", "throttled"});
  }
  return names;
}

} // namespace

Objective::Objective(const std::string& text, const Task& task, std::vector<Knob> knobs,
                     const measure::DeviceInfo& device)
    : maximises_(text.starts_with(maximum)), knobs_(std::move(knobs)), kernel_(task.kernel()) {
  const double flops = task.flops();
  flops_ = flops > 0 ? std::optional(flops) : std::nullopt;
  const std::vector<std::string> plain = figures_on(device);
  std::vector<std::string> all = plain;
  all.insert(all.end(), {"energy_j", "power_w"});
  // A kernel's metric may name what only another device gives. It is then left out here.
  std::vector<std::string> anywhere = figures_on({.target = {.gpu = Gpu()}});
  anywhere.insert(anywhere.end(), {"energy_j", "power_w"});
  static_cast<void>(scope_with(anywhere, true));
  if (text == "time") {
    return;
  }
  const std::size_t start = maximises_ ? maximum.size() : 0;
  formula_ = text.substr(start) == "energy" ? "energy_j"
             : text.substr(start) == "time" ? "time_s"
                                            : text.substr(start);
  place_ = {"--objective", text, start + 1};
  static_cast<void>(Formula(formula_, place_, scope_with(all, false)));
  try {
    static_cast<void>(Formula(formula_, place_, scope_with(plain, false)));
  } catch (const InputError&) {
    needs_energy_ = true;
  }
  if (needs_energy_ && !device.has_energy) {
    throw InputError(
        fmt::format("--objective {} needs an energy counter, and {} has none that Ridgeline can read. "
                    "NVIDIA's GPUs have one from Volta on, through NVML",
                    text, device.name));
  }
}

Scope Objective::scope_with(const std::vector<std::string>& figures, bool strict) const {
  Scope scope{knobs_, kernel_ ? kernel_->constants : std::map<std::string, Datum>()};
  const auto add = [&](const std::string& name) { scope.constants[name] = {1.0}; };
  for (const std::string& name : figures) {
    add(name);
  }
  if (flops_) {
    add("gflops");
  }
  if (kernel_ && kernel_->bytes) {
    add("bytes");
    add("gib_s");
  }
  for (const Metric& metric : kernel_ ? kernel_->metrics : std::vector<Metric>()) {
    try {
      static_cast<void>(Formula(metric.formula, metric.place, scope));
      add(metric.name);
    } catch (const InputError&) {
      if (strict) {
        throw;
      }
    }
  }
  return scope;
}

void Objective::score(Trial& trial) const {
  if (trial.status != Status::ok || (!kernel_ && formula_.empty())) {
    return;
  }
  Scope scope{knobs_, kernel_ ? kernel_->constants : std::map<std::string, Datum>()};
  for (const auto& [name, value] : trial.metrics) {
    scope.constants[name] = {value};
  }
  scope.constants["time_s"] = {trial.time_s};
  if (flops_) {
    scope.constants["gflops"] = {*flops_ / trial.time_s * 1e-9};
  }
  // A figure that has no value for this trial is left out.
  const auto add = [&](const std::string& name, const std::function<double()>& compute) {
    try {
      if (const double value = compute(); std::isfinite(value)) {
        scope.constants[name] = {trial.metrics[name] = value};
      }
    } catch (const InputError&) {
      trial.metrics.erase(name);
    }
  };
  if (kernel_ && kernel_->bytes) {
    add("bytes", [&] { return kernel_->bytes(trial.config); });
    add("gib_s", [&] { return kernel_->bytes(trial.config) / trial.time_s * 0x1p-30; });
  }
  for (const Metric& metric : kernel_ ? kernel_->metrics : std::vector<Metric>()) {
    add(metric.name, [&] { return number_from(Formula(metric.formula, metric.place, scope), trial.config); });
  }
  if (formula_.empty()) {
    return;
  }
  try {
    const double value = number_from(Formula(formula_, place_, scope), trial.config);
    if (!(value > 0 && std::isnormal(value))) {
      throw InputError(fmt::format("it is {}, and must be above 0", value));
    }
    trial.metrics["cost"] = maximises_ ? 1 / value : value;
  } catch (const InputError& error) {
    trial.status = Status::invalid;
    trial.log = fmt::format("the objective has no fit value: {}", error.what());
  }
}

void Objective::rescore(Trial& trial) const {
  if (kernel_ || !formula_.empty()) {
    Trial scored = trial;
    score(scored);
    trial.metrics = std::move(scored.metrics);
  }
}

double objective_value(const std::string& objective, const Trial& trial) {
  return objective.starts_with(maximum) ? 1 / trial.cost() : trial.cost();
}

} // namespace ridgeline::study
