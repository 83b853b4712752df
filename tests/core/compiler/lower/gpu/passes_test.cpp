// Each pass leaves the IR that its header shows.
#include "tests/core/compiler/lower/gpu/lowered.h"

#include <gmock/gmock.h>

namespace ridgeline::testing {
namespace {

using ::testing::AllOf;
using ::testing::EndsWith;
using ::testing::HasSubstr;

const std::string product = "matmul m=64 n=64 k=60";
const std::string staged =
    "method=staged,vector=4,tile_m=4,tile_n=4,threads_m=8,threads_n=8,tile_k=8,unroll=4,"
    "buffers=2,split=1,warp_n=0,swizzle=1";

TEST(BuildLoops, NestsBlocksThreadsStepsAndTerms) {
  EXPECT_EQ(after("build_loops", product, staged), R"(
// Kernel compute0_C
block for tile in range(4):
  thread for thread in range(64):
    block_m = tile/2
    block_n = tile%2
    thread_m = thread/8
    thread_n = thread%8
    acc = tile(m:4, n:4) of 0
    for step in range(8):
      for k in range(8):
        if 8*step + k < 60:
          acc += in_A[m,k] * in_B[k,n]
    out_C[m,n] = acc
)");
}

TEST(BuildLoops, LetsFewBlocksTakeManyTilesInTurn) {
  EXPECT_THAT(after("build_loops", "map n=1048576 fn=exp", "vector=4,tile_n=4,threads_n=256,blocks=132"),
              HasSubstr(R"(
block for block in range(132):
  thread for thread in range(256):
    for tile in range(block, 1024, 132):
)"));
}

TEST(BuildLoops, SkipsTheTilesAndStepsThatLiePastACallsSizes) {
  const std::string text = after("build_loops", "matmul m=1..64 n=64 k=1..60", staged);
  EXPECT_THAT(text, HasSubstr("if 32*(tile/2) < size_m:"));
  EXPECT_THAT(text, HasSubstr(R"(
      steps = (size_k + 7)/8
      for step in range(steps):
        for k in range(8):
          if 8*step + k < size_k:
)"));
}

TEST(ReduceThreads, LeavesTheStoreToOneThreadOfEachSum) {
  EXPECT_THAT(after("reduce_threads", "--expr 'Y[i] += X[i,j]' i=8 j=4096",
                    "tile_n=1,threads_n=2,threads_k=32,split=1"),
              EndsWith(R"(
    partials = reduce_threads(acc, 32)
    if thread_k < 1:
      acc = partials
      out_Y[i] = acc
)"));
}

TEST(StageOperands, CopiesBetweenBarriersAndDropsTheTestOfAProduct) {
  EXPECT_THAT(after("stage_operands", product, staged), HasSubstr(R"(
    for step in range(8):
      tile0_A = fetch(in_A[m,k], step)
      tile1_B = fetch(in_B[k,n], step)
      barrier
      for k in range(8):
        acc += tile0_A[k] * tile1_B[k]
      barrier
    out_C[m,n] = acc
)"));
}

TEST(StageOperands, KeepsTheTestWhereAZeroWouldCount) {
  EXPECT_THAT(after("stage_operands", "--expr 'C[m,n] max= A[m,k] + B[k,n]' m=64 n=64 k=60", staged),
              HasSubstr(R"(
        if 8*step + k < 60:
          acc = max(acc, tile0_A[k] + tile1_B[k])
)"));
}

TEST(TensorCores, GiveTheTileToAWarpAndTakeSixteenTermsAtATime) {
  EXPECT_THAT(
      after("tensor_cores", product + " dtype=f16",
            "method=tensor_cores,tile_m=8,tile_n=4,threads_m=8,threads_n=16,tile_k=32,unroll=32,split=1"),
      EndsWith(R"(
thread for thread in range(128):
  warp = thread/32
  warp_m = warp/2
  warp_n = warp%2
  acc = warp_tile(m:32, n:32) of 0
  for step in range(2):
    tile0_A = fetch(in_A[m,k], step)
    tile1_B = fetch(in_B[k,n], step)
    barrier
    unrolled for k in range(2):
      acc += tile0_A[16*k] * tile1_B[16*k]
    barrier
  acc = through(patches, acc)
  out_C[m,n] = acc
)"));
}

TEST(PrefetchTiles, FetchesOneStepAhead) {
  EXPECT_THAT(after("prefetch_tiles", product, staged), HasSubstr(R"(
    next0 = fetch(in_A[m,k], 0)
    next1 = fetch(in_B[k,n], 0)
    for step in range(8):
      tile0_A = next0
      tile1_B = next1
      if step + 1 < 8:
        ahead = step + 1
        next0 = fetch(in_A[m,k], ahead)
        next1 = fetch(in_B[k,n], ahead)
      barrier
)"));
}

TEST(DoubleBuffer, AlternatesCopiesAndDropsTheSecondBarrier) {
  EXPECT_THAT(after("double_buffer", product, staged), AllOf(HasSubstr(R"(
      buffer = step%2
      tile0_A[buffer] = next0
)"),
                                                             HasSubstr(R"(
        acc += tile0_A[buffer][k] * tile1_B[buffer][k]
    out_C[m,n] = acc
)")));
}

int argument_of(const ir::Module& module, const std::string& name) {
  return std::ranges::find(module.buffers, name, &ir::Buffer::name)->argument;
}

TEST(Allocate, SharesAScratchBufferBetweenTemporariesThatNeverLiveTogether) {
  const ir::Module module =
      lowered("--expr 'T[i] += X[i+r]; U[i] += T[i+r]; V[i] += U[i+r]; Y[i] += V[i+r]' i=999 r=3", "");
  EXPECT_EQ(argument_of(module, "tmp_T"), 2);
  EXPECT_EQ(argument_of(module, "tmp_U"), 3);
  EXPECT_EQ(argument_of(module, "tmp_V"), 2);
}

TEST(Allocate, PlacesSharedTilesOneAfterAnother) {
  const ir::Module module = lowered(product, staged + ",pad=0");
  // Two copies of 8 terms for 32 rows.
  EXPECT_EQ(std::ranges::find(module.buffers, "tile1_B", &ir::Buffer::name)->offset, 2 * 8 * 32 * 4);
}

} // namespace
} // namespace ridgeline::testing
