#include "core/device/service/disturbance.h"

#include "core/device/service/runner/vendor_timing.h"

#include <gtest/gtest.h>

namespace ridgeline::measure {
namespace {

TEST(RetakeAllowance, RunsOutAndIsSavedUpAgain) {
  RetakeAllowance allowance(0);
  EXPECT_TRUE(allowance.allows_another(0.9, 0));
  EXPECT_FALSE(allowance.allows_another(0.9, 1));
  EXPECT_TRUE(allowance.allows_another(0.9, 2));
  EXPECT_FALSE(allowance.allows_another(3, 1000));
}

TEST(VendorTiming, CountsOnlyUndisturbedPairsAndDoubtsAJump) {
  const Contender calm;
  Contender disturbed;
  disturbed.is_disturbed = true;
  VendorTiming timing;
  Calibration calibration;
  timing.add(disturbed, 327, calm, 1);
  timing.add(calm, 4, calm, 2);
  timing.report(1, calibration);
  EXPECT_FALSE(calibration.vendor_time_s);

  timing.add(calm, 6, calm, 3);
  timing.report(1, calibration);
  EXPECT_DOUBLE_EQ(calibration.vendor_time_s.value(), 2);
  EXPECT_FALSE(timing.is_surprising(1));
  timing.clear();
  timing.add(calm, 9, calm, 3);
  EXPECT_TRUE(timing.is_surprising(1));
  timing.add(calm, 12, calm, 3);
  timing.report(1, calibration);
  EXPECT_DOUBLE_EQ(calibration.vendor_time_s.value(), 2);
}

} // namespace
} // namespace ridgeline::measure
