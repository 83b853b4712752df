#include "core/device/service/runner/energy.h"

#include <algorithm>

namespace ridgeline::measure {
namespace {

constexpr int wanted_steps = 10;
// A slow kernel sees only one step for each call, although many have passed.
constexpr double long_enough_s = 5;
constexpr double max_wait_for_step_s = 3;

// Gives the counter's new value, and adds the batches' time to `busy_s`.
std::optional<double> run_to_next_step(const EnergyMeter& meter, const std::function<double()>& batch,
                                       std::optional<double> before_j, double& busy_s) {
  for (const double end_s = meter.clock_s() + max_wait_for_step_s; before_j && meter.clock_s() < end_s;) {
    busy_s += batch();
    if (const std::optional<double> after_j = meter.read_j(); after_j != before_j) {
      return after_j;
    }
  }
  return std::nullopt;
}

} // namespace

std::optional<EnergySpan> measure_energy(const EnergyMeter& meter, const std::function<double()>& batch) {
  double warm_up_s = 0;
  const std::optional<double> first_j = run_to_next_step(meter, batch, meter.read_j(), warm_up_s);
  const double start_s = meter.clock_s();
  EnergySpan span;
  std::optional<double> last_j = first_j;
  for (int step = 0; step < wanted_steps && span.wall_s < long_enough_s; ++step) {
    last_j = run_to_next_step(meter, batch, last_j, span.busy_s);
    if (!last_j) {
      return std::nullopt;
    }
    span.energy_j = *last_j - *first_j;
    span.wall_s = meter.clock_s() - start_s;
  }
  return span;
}

double busy_power_w(const EnergySpan& loaded, const EnergySpan& gaps) {
  const double gaps_j = gaps.energy_j / gaps.wall_s * std::max(loaded.wall_s - loaded.busy_s, 0.0);
  return (loaded.energy_j - gaps_j) / loaded.busy_s;
}

} // namespace ridgeline::measure
