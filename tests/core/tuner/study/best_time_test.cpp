#include "core/tuner/study/loop/best_time.h"

#include <gtest/gtest.h>

namespace ridgeline::study {
namespace {

std::vector<double> times(std::size_t count, double time_s) {
  std::vector<double> samples(count, time_s);
  return samples;
}

TEST(BestTime, IgnoresASlowSpellAndALoneFastSample) {
  BestTime best;
  EXPECT_FALSE(best.time_s(0));
  best.add(times(60, 3));
  best.add(times(39, 2));
  best.add(times(1, 0.5));
  EXPECT_EQ(best.time_s(0), 2);
}

TEST(BestTime, SettledSamplesCountOnTheirOwn) {
  BestTime best;
  best.add(times(1000, 3));
  best.add_settled(times(5, 2));
  EXPECT_EQ(best.time_s(0), 2);
}

TEST(BestTime, AFasterKernelIsNoSlowerThanTheLastForASpell) {
  BestTime best(10);
  best.add(times(10, 2));
  best.replace_kernel(100);
  best.add(times(10, 3));
  EXPECT_EQ(best.time_s(105), 2);
  EXPECT_EQ(best.time_s(111), 3);
}

TEST(BestTime, AnEarlierEstimateOutweighsAFewSamplesButGivesNoInterval) {
  BestTime best;
  best.recall(2, 100);
  EXPECT_FALSE(best.interval());
  best.add(times(5, 1));
  EXPECT_EQ(best.time_s(0), 2);
  best.add(times(50, 1));
  EXPECT_EQ(best.time_s(0), 1);
}

} // namespace
} // namespace ridgeline::study
