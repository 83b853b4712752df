// What a study minimises, and the figures that follow from a trial's measurements.
#pragma once

#include "core/device/measure/devices.h"
#include "core/task/user_kernel/kernel.h"

namespace ridgeline::study {

class Objective {
public:
  // The time, with no figures besides.
  Objective() = default;
  // `text` is "time", "energy", or a formula over the knobs and the metrics, after "max:" to maximise it.
  // Throws InputError if it, or one of the kernel's metrics, names what cannot be measured.
  Objective(const std::string& text, const Task& task, std::vector<Knob> knobs,
            const measure::DeviceInfo& device);

  [[nodiscard]] bool needs_energy() const { return needs_energy_; }
  // Adds the metrics, and the cost unless that is the time. An ok trial for which the objective has no value
  // above 0 becomes `invalid`.
  void score(Trial& trial) const;
  // Again, after its time has changed. It stays ok.
  void rescore(Trial& trial) const;

private:
  // With a 1 for each of these figures, and for each metric that follows from them.
  [[nodiscard]] Scope scope_with(const std::vector<std::string>& figures, bool strict) const;

  std::string formula_; // Empty for the time.
  Place place_;
  bool maximises_ = false;
  bool needs_energy_ = false;
  std::vector<Knob> knobs_;
  std::optional<double> flops_;
  std::shared_ptr<const SourceKernel> kernel_;
};

// The objective's own figure for an ok trial: joules for "energy", and what a "max:" formula gives.
[[nodiscard]] double objective_value(const std::string& objective, const Trial& trial);

} // namespace ridgeline::study
