#include "core/device/service/runner/energy.h"

#include <gtest/gtest.h>

#include <cmath>

namespace ridgeline::measure {
namespace {

// A GPU with a clock of its own. It draws 100 W when idle, and its counter moves every 0.1 s.
class EnergyTest : public ::testing::Test {
protected:
  void pass(double time_s, double power_w) {
    const double step_s = std::floor((clock_s + time_s) / 0.1) * 0.1;
    counter_j = step_s > clock_s ? energy_j + power_w * (step_s - clock_s) : counter_j;
    energy_j += power_w * time_s;
    clock_s += time_s;
  }
  // Each batch follows a gap of 3 ms.
  std::optional<EnergySpan> measure(double batch_s, double power_w) {
    return measure_energy(meter, [&] {
      pass(3e-3, 100);
      pass(batch_s, power_w);
      return batch_s;
    });
  }

  double clock_s = 0.033;
  double energy_j = 0;
  double counter_j = 0;
  EnergyMeter meter{.read_j = [&] { return counter_j; }, .clock_s = [&] { return clock_s; }};
};

TEST_F(EnergyTest, TheGapsBetweenBatchesDoNotCount) {
  const EnergySpan loaded = measure(5e-3, 500).value();
  EXPECT_NEAR(loaded.energy_j / loaded.wall_s, 350, 4);
  EXPECT_NEAR(busy_power_w(loaded, measure(0, 0).value()), 500, 5);
}

TEST_F(EnergyTest, TheSpanIsTenStepsOfTheCounter) {
  EXPECT_NEAR(measure(5e-3, 500).value().wall_s, 1, 0.01);
}

TEST_F(EnergyTest, ASlowKernelIsCalledOnlyAFewTimes) {
  const EnergySpan loaded = measure(4, 500).value();
  EXPECT_EQ(loaded.busy_s, 8);
  EXPECT_NEAR(busy_power_w(loaded, measure(0, 0).value()), 500, 7);
}

TEST_F(EnergyTest, ACounterThatStandsStillOrFailsGivesNothing) {
  meter.read_j = [] { return 7.0; };
  EXPECT_FALSE(measure(5e-3, 500));
  meter.read_j = [&, end_s = clock_s + 0.5] {
    return clock_s < end_s ? std::optional(counter_j) : std::nullopt;
  };
  EXPECT_FALSE(measure(5e-3, 500));
}

} // namespace
} // namespace ridgeline::measure
