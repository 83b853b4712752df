// A kernel's power, from a device's energy counter. The counter moves in steps, about ten a second, and also
// counts the gaps between batches of calls. This sees only numbers, so it needs no GPU to test.
#pragma once

#include "core/base/clock.h"

#include <functional>
#include <optional>

namespace ridgeline::measure {

struct EnergyMeter {
  std::function<std::optional<double>()> read_j;
  std::function<double()> clock_s = now_s;
};

// From one step of the counter to a later one.
struct EnergySpan {
  double energy_j = 0;
  double wall_s = 0;
  double busy_s = 0; // The part of it in which the kernel ran.
};

// Repeats `batch`, which gives the time for which it ran the kernel, over ten steps of the counter. Empty if
// the counter cannot be read, or does not move.
[[nodiscard]] std::optional<EnergySpan> measure_energy(const EnergyMeter& meter,
                                                       const std::function<double()>& batch);

// The power while the kernel runs. `gaps` is a span of the same batches with the kernel left out.
[[nodiscard]] double busy_power_w(const EnergySpan& loaded, const EnergySpan& gaps);

} // namespace ridgeline::measure
