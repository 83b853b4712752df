#include "widgets/chart/scale.h"

#include <gmock/gmock.h>

namespace ridgeline::widgets {
namespace {

using testing::ElementsAre;

TEST(Scale, LinearTicksAreRoundAndCoverTheRange) {
  EXPECT_THAT(linear_scale(231, 5).ticks, ElementsAre(0, 50, 100, 150, 200, 250));
  EXPECT_THAT(linear_scale(13'638, 4).ticks, ElementsAre(0, 5'000, 10'000, 15'000));
  EXPECT_THAT(linear_scale(200, 2).ticks, ElementsAre(0, 100, 200));
}

TEST(Scale, CountsHaveNoFractionalTicks) {
  EXPECT_THAT(linear_scale(3, 10, 1).ticks, ElementsAre(0, 1, 2, 3));
}

TEST(Scale, LogTicksThinOutOverManyDecades) {
  EXPECT_THAT(log_scale(12, 180, 6).ticks, ElementsAre(10, 20, 50, 100, 200));
  EXPECT_THAT(log_scale(2, 9'000, 6).ticks, ElementsAre(1, 10, 100, 1'000, 10'000));
  EXPECT_THAT(log_scale(1, 1e6, 3).ticks, ElementsAre(1, 1e2, 1e4, 1e6));
}

TEST(Scale, AnEmptyRangeStillHasLength) {
  for (const Scale& scale : {linear_scale(0, 5), log_scale(0, 0, 5), log_scale(5, 5, 5)}) {
    EXPECT_LT(scale.low, scale.high);
  }
}

TEST(SpreadLabels, PartsOnlyThoseThatOverlap) {
  EXPECT_THAT(spread_labels({104, 30, 100}, 10, 0), ElementsAre(107, 30, 97));
  EXPECT_THAT(spread_labels({1, 2, 3}, 10, 5), ElementsAre(5, 15, 25));
}

} // namespace
} // namespace ridgeline::widgets
