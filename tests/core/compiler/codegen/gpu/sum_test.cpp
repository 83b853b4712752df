// Index sums shed what their ranges make needless. The kernels' tests check their values.
#include "core/compiler/codegen/c/sum.h"

#include <gmock/gmock.h>

namespace ridgeline::codegen::gpu {
namespace {

const Sum block = variable("block", 10);
const Sum thread = variable("thread", 8);
const Sum lane = variable("lane", 4, true);
const Sum column = block * 32 + thread * 4 + lane;

TEST(Sum, LeavesTheLaneOutsideWhereVectorsDoNotStraddle) {
  EXPECT_EQ((column / 32).text(), "block");
  EXPECT_EQ((column % 32).text(), "thread * 4 + lane");
  EXPECT_EQ((column % 56).text(), "(block * 8 + thread) % 14 * 4 + lane");
  EXPECT_FALSE((column / 56).varies());
  EXPECT_TRUE((column / 7).varies());
}

TEST(Sum, ClampsOnlyWhatCanPassTheEdge) {
  EXPECT_EQ(kept_below(column, 320).text(), "block * 32 + thread * 4 + lane");
  EXPECT_EQ(kept_below(column, 300).text(), "min(block * 8 + thread, 74) * 4 + lane");
  EXPECT_EQ(kept_below(column, 301).text(), "min(block * 32 + thread * 4 + lane, 300)");
}

TEST(Sum, WidensEveryTermPast32Bits) {
  EXPECT_EQ((block * 100'000'000 + thread).text(), "block * 100000000 + thread");
  EXPECT_EQ((block * 300'000'000 + thread).text(), "(wide)block * 300000000 + (wide)thread");
  EXPECT_EQ(((block * 300'000'000 + thread) % 7).text(),
            "(int)(((wide)block * 300000000 + (wide)thread) % 7)");
}

} // namespace
} // namespace ridgeline::codegen::gpu
