#include "tests/core/compiler/lower/cpu_lowering.h"

#include <gmock/gmock.h>

namespace ridgeline::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

const std::string product = "matmul m=48 n=128 k=128";
const std::string tiles = "cols=n,rows=m,lanes=8,nv=2,mr=6,kc=64,nc=64,mc=64";
const std::string one_block = "cols=n,rows=m,lanes=8,nv=2,mr=6,kc=64,nc=52,mc=52";

TEST(TilePass, WritesTheLoopsOverPartsBlocksAndTiles) {
  EXPECT_THAT(after("tile", planned(product, tiles)), HasSubstr(R"(
for n_block in range(2):
  for k_block in range(2):
    for m_tile in range(8):
      for n_tile in range(4):
        tile(m:6, n:16, k:64):
          acc[6][2] = 0
          for k in range(64):
            acc += A[m,k] * B[k,n]
          acc += C[m,n]
          C[m,n] = acc
)"));
  EXPECT_THAT(after("tile", planned(product, tiles + ",split_n=2", 2)),
              HasSubstr("\nparallel for part in range(2):\n  for k_block"));
}

TEST(TilePass, TakesARangedExtentFromTheCall) {
  EXPECT_THAT(after("tile", planned("matmul m=1..48 n=128 k=128", tiles)),
              AllOf(HasSubstr("m_extent = m_size\n"), HasSubstr("m_tiles = (m_extent + 5)/6\n"),
                    HasSubstr("tile(m:m_length, n:16, k:64)")));
}

TEST(PackPass, CopiesABlockBeforeItsTiles) {
  EXPECT_THAT(after("pack", planned(product, tiles + ",pack_n=copy")),
              AllOf(HasSubstr(R"(
  for k_block in range(2):
    for k_chunk in range(4):
      for n_tile in range(4):
        B_packed = pack(B, n:16, k:16)
    for m_tile in range(8):
)"),
                    HasSubstr("acc += A[m,k] * B_packed[k,n]"), HasSubstr("scratch B_packed: f32[4096]")));
}

TEST(PackPass, HasTheFirstRowOfTilesFillThePanels) {
  EXPECT_THAT(after("pack", planned(product, tiles + ",pack_n=fused")),
              AllOf(HasSubstr("if m_tile == 0:"), HasSubstr("B_packed[k,n] = B[k,n]"),
                    HasSubstr("acc += A[m,k] * B_packed[k,n]")));
}

TEST(PackPass, PacksAConstantWhenTheKernelIsCreated) {
  EXPECT_THAT(after("pack", planned(product + " const=B", tiles + ",pack_n=once")), HasSubstr(R"(
// Packing, when the kernel is created
for k_chunk in range(8):
  for n_tile in range(8):
    B_packed = pack(B, n:16, k:16)
)"));
}

TEST(PrefetchPass, RunsLittlePastTheEndOfAnInput) {
  const auto text = [](const std::string& pack) {
    return lower::passes_text(
        planned("matmul m=32 n=1024 k=32", "cols=n,rows=m,vector=cols,tiles=mn,prefetch=32,pack_n=" + pack));
  };
  EXPECT_THAT(text("none"), HasSubstr("// 4 steps ahead"));
  EXPECT_THAT(text("copy"), HasSubstr("// 32 steps ahead"));
}

TEST(PrefetchPass, AddsWhatEachKnobAsksFor) {
  const schedule::CpuPlan plan = planned(product, tiles + ",prefetch=8,ahead=tile,prefetch_out=1");
  EXPECT_THAT(after("pack", plan), Not(HasSubstr("prefetch")));
  // Four tiles share the six rows of A that the next row of tiles reads, so each takes two.
  EXPECT_THAT(after("prefetch", plan), HasSubstr(R"(
          prefetch 512 B of A
          prefetch 384 B of C
          acc[6][2] = 0
          for k in range(64):
            prefetch B[k,n]
)"));
}

TEST(KeepConstantsPass, CopiesOnlyWhatACallReads) {
  EXPECT_THAT(after("keep_constants", planned(product + " const=B", tiles)),
              AllOf(HasSubstr("\nB_kept = copy(B)\n"), HasSubstr("A[m,k] * B_kept[k,n]")));
  EXPECT_THAT(after("keep_constants", planned(product + " const=B", tiles + ",pack_n=once")),
              Not(HasSubstr("B_kept")));
}

TEST(BranchOnGuardsPass, RunsEitherTheAlgorithmOrItsFallback) {
  const schedule::CpuPlan plan = planned("bsr_dense m=8 n=16 k=16 block=4x4 density=0.5", "algorithm=direct");
  EXPECT_THAT(after("keep_constants", plan), Not(HasSubstr("if guard")));
  EXPECT_THAT(after("branch_on_guards", plan),
              AllOf(HasSubstr("// Stage Y\nif guard < 1:\n"),
                    HasSubstr("// Stage Y, in the fallback\nif 0 < guard:\n")));
}

TEST(SpecialisePass, GivesEachEdgeItsOwnTile) {
  EXPECT_THAT(after("specialise", planned("matmul m=48 n=52 k=64", one_block)),
              AllOf(HasSubstr("if n_length == 16:\n      tile(m:6, n:16, k:64)"),
                    HasSubstr("else:\n      tile(m:6, n:4, k:64)")));
}

TEST(SpecialisePass, MasksRangedColumnsAsTheKernelRuns) {
  EXPECT_THAT(after("specialise", planned("matmul m=48 n=1..52 k=64", one_block)),
              AllOf(HasSubstr("if 8 < n_length:"), HasSubstr("acc[6][1] = 0"), Not(HasSubstr("n:4,"))));
}

TEST(AllocatePass, SharesBytesBetweenBuffersThatNeverLiveTogether) {
  const std::string chain = "--expr 'P[i,j] += X[i,k] * W[k,j]; Q[i,j] += P[i,k] * W[k,j]; R[i,j] += Q[i,k] "
                            "* W[k,j]; Y[i,j] += R[i,k] * W[k,j]' i=16 j=16 k=16";
  EXPECT_THAT(after("allocate", planned(chain, "fuse=0")),
              AllOf(HasSubstr("P: f32[256] at 0\n"), HasSubstr("Q: f32[256] at 1024\n"),
                    HasSubstr("R: f32[256] at 0\n")));
}

TEST(AllocatePass, HasAnElementwiseStageWriteOverItsInput) {
  const ir::Module module = lower::lower(planned("attention h=2 s=64 d=16", "fuse=16"));
  const auto offset = [&](const char* name) {
    return std::ranges::find(module.buffers, name, &ir::Buffer::name)->offset;
  };
  EXPECT_EQ(offset("Power"), offset("Score"));
  EXPECT_NE(offset("Top"), offset("Score"));
}

TEST(PassesText, SplitsIntoTheWholeIrAfterEachPass) {
  const std::vector<lower::PassText> passes =
      lower::split_passes(lower::passes_text(planned(product, tiles + ",pack_n=copy")));
  ASSERT_EQ(passes.size(), 7);
  EXPECT_EQ(passes[1].name, "pack");
  EXPECT_THAT(passes[1].text, AllOf(::testing::StartsWith("argument A"), HasSubstr("pack(B")));
  EXPECT_EQ(passes[2].name, "prefetch");
  EXPECT_FALSE(passes[2].has_changed);
  EXPECT_EQ(passes[2].text, passes[1].text);
}

} // namespace
} // namespace ridgeline::testing
