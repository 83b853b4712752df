// An index's C text leaves out what its ranges make needless. The kernels' tests check its value.
#include "core/compiler/codegen/c/writer.h"

#include <gmock/gmock.h>

namespace ridgeline::codegen::gpu {
namespace {

const Index block = counter("block", 10);
const Index thread = counter("thread", 8);
const Index lane = counter("lane", 4);
const Index column = block * 32 + thread * 4 + lane;

TEST(IndexText, LeavesTheLaneOutsideWhereVectorsDoNotStraddle) {
  EXPECT_EQ(index_text(column / 32), "block");
  EXPECT_EQ(index_text(column % 32), "thread * 4 + lane");
  EXPECT_EQ(index_text(column % 56), "(block * 8 + thread) % 14 * 4 + lane");
  EXPECT_FALSE(depends_on(column / 56, lane));
  EXPECT_TRUE(depends_on(column / 7, lane));
}

TEST(IndexText, ClampsOnlyWhatCanPassTheEdge) {
  EXPECT_EQ(index_text(kept_below(column, 320)), "block * 32 + thread * 4 + lane");
  EXPECT_EQ(index_text(kept_below(column, 300)), "min(block * 8 + thread, 74) * 4 + lane");
  EXPECT_EQ(index_text(kept_below(column, 301)), "min(block * 32 + thread * 4 + lane, 300)");
}

TEST(IndexText, WidensEveryTermPast32Bits) {
  EXPECT_EQ(index_text(block * 100'000'000 + thread), "block * 100000000 + thread");
  const Index far = block * 300'000'000 + thread;
  EXPECT_EQ(index_text(far), "(wide)block * 300000000 + (wide)thread");
  EXPECT_EQ(index_text(far % 7), "(int)(((wide)block * 300000000 + (wide)thread) % 7)");
  EXPECT_EQ(index_text(min(far, 5)), "(int)(min((wide)block * 300000000 + (wide)thread, (wide)5))");
}

TEST(IndexText, KeepsApartLookupsAlongDimensionsOfDifferentSizes) {
  EXPECT_EQ(index_text(looked_up("I", 0, 8, thread, 3) * 5 + looked_up("I", 0, 8, thread, 5)),
            "place(I[thread], 3) * 5 + place(I[thread], 5)");
}

} // namespace
} // namespace ridgeline::codegen::gpu
