#include "core/device/backend/cuda/architecture.h"
#include "tests/core/explain/explaining.h"

namespace ridgeline::analysis {
namespace {

using testing::HasSubstr;

TEST_F(Explaining, ATileThatLeavesNoRegisterForItsOperandsSpills) {
  const Explanation found = matmul("m=30 n=48 k=64", "mr=5,nv=3,unroll=1", 65);
  EXPECT_EQ(found.finding.limit, Limit::spills) << found.sentence;
  EXPECT_THAT(*found.code.find("inner"), testing::ContainsRegex("rsp[^\n]*// spill"));
  EXPECT_LT(advised(found, "mr") * advised(found, "nv"), 15);
}

TEST_F(Explaining, ATileThatFitsIsLimitedByItsArithmetic) {
  const Explanation found = matmul("m=30 n=48 k=64", "mr=6,nv=2,unroll=4", 65);
  EXPECT_EQ(found.finding.limit, Limit::arithmetic) << found.sentence;
  const codegen::InnerLoop& loop = found.hot_loops.at(0).code;
  EXPECT_EQ(loop.accumulators, 12);
  EXPECT_EQ(loop.flops, 4 * 12 * 16);
  // Two multiply-adds a cycle.
  EXPECT_NEAR(loop.arithmetic_cycles, 24, 0.5);
  EXPECT_THAT(*found.code.find("loops"),
              testing::AllOf(HasSubstr("acc[6][2] = 0"), HasSubstr("acc += A[m,k] * B[k,n]")));
}

TEST_F(Explaining, ATileOfOneRegisterWaitsOnItsAccumulator) {
  const Explanation found = matmul("m=30 n=48 k=64", "mr=1,nv=1,unroll=1", 12);
  EXPECT_EQ(found.finding.limit, Limit::latency) << found.sentence;
  EXPECT_THAT(found.sentence, HasSubstr("a single accumulator"));
  // A multiply-add takes four cycles there.
  EXPECT_NEAR(found.hot_loops.at(0).code.cycles, 4, 0.1);
  EXPECT_GT(advised(found, "mr") * advised(found, "nv") * advised(found, "unroll"), 1);
}

TEST_F(Explaining, AnUnblockedProductMissesTheCacheAndABlockedOneDoesNot) {
  const std::string sizes = "m=48 n=4000 k=4000";
  const Explanation found = matmul(sizes, "mr=6,nv=2,kc=4000,nc=4000,mc=64,tiles=mn", 30);
  EXPECT_EQ(found.finding.limit, Limit::cache) << found.sentence;
  EXPECT_EQ(found.finding.level, "memory");
  // Each of the eight rows of tiles reads all of B.
  EXPECT_NEAR(found.traffic.levels.back().bytes / (8 * 64e6), 1, 0.05);
  EXPECT_TRUE(found.advice.config);

  const Explanation blocked = matmul(sizes, "mr=6,nv=2,unroll=4,kc=128,nc=256,mc=64,tiles=mn", 70);
  EXPECT_EQ(blocked.finding.limit, Limit::arithmetic) << blocked.sentence;
  EXPECT_NEAR(blocked.traffic.levels.back().bytes / 64e6, 1, 0.3);
}

TEST_F(Explaining, TheInnerLoopNeedsNoLongerThanItsArithmeticWhereTapsAreUnrolledUnevenly) {
  const Explanation found = explained(
      "conv2d ic=16 h=14 w=14 oc=32 kh=3 kw=3 const=W",
      "cols=oc,rows=ow,lanes=8,nv=2,mr=6,unroll=2,pack_n=once,pack_m=none,ahead=none,prefetch=0", 80);
  EXPECT_NEAR(found.finding.loop_s / (*study.flops / 96e9), 1, 0.1);
}

TEST_F(Explaining, TheRowsOfAnUnrolledWindowLoadWhatTheyShareOnce) {
  // A tile of 6 outputs reads 3 lines of 8 inputs, or of 13 with a stride of 2, and 9 weights.
  for (const auto& [sizes, line] : {std::pair{"h=14 w=14", 8}, {"h=25 w=25 stride=2", 13}}) {
    const Explanation found =
        explained(std::string("conv2d ic=16 oc=16 groups=16 kh=3 kw=3 layout=nhwc const=W ") + sizes,
                  "algorithm=unrolled,cols=g,rows=ow,lanes=8,nv=1,mr=6,pack_n=once,pack_m=none", 30);
    const int tiles = 12 * 2 * 2;
    EXPECT_NEAR(found.traffic.levels.front().bytes, tiles * (3 * line + 9 + 6) * 32, 1) << sizes;
  }
}

TEST_F(Explaining, OnePassOverLargeArraysIsLimitedByBandwidth) {
  const Explanation found = explained("--expr 'Y[i] = X[i] + Z[i]' i=16000000", "stream=1", 0.9);
  EXPECT_EQ(found.finding.limit, Limit::bandwidth) << found.sentence;
  EXPECT_NEAR(found.traffic.levels.back().bytes / (3 * 64e6), 1, 0.01);
}

TEST_F(Explaining, ANarrowTypeMovesFewerBytes) {
  const Explanation found = explained("--expr 'Y[i] = X[i] + Z[i]' i=16000000 dtype=bf16", "stream=1", 1.8);
  EXPECT_NEAR(found.traffic.levels.back().bytes / (3 * 32e6), 1, 0.01);
}

TEST_F(Explaining, LowBitWeightsAreReadOnceAtTheirPackedSize) {
  // The activations stay in L2, and a weight takes half a byte and its share of an f16 scale.
  const Explanation found = explained("dense m=2 n=16384 k=4096 wtype=q4_0 const=W",
                                      "nv=1,mr=2,kc=128,pack_n=once,pack_m=none", 30);
  EXPECT_NEAR(found.traffic.levels.at(2).bytes / (16384 * 4096 * 18.0 / 32), 1, 0.02);
}

TEST_F(Explaining, AFewRowsOfALargeTableStayInTheCache) {
  const Explanation found =
      explained("--expr 'Y[i,j] = 2 * T[I[i],j]' i=8 j=64 T=1000000x64 I=i32", "stream=0", 1);
  EXPECT_EQ(found.traffic.levels.back().bytes, 0);
}

TEST_F(Explaining, AnAlgorithmThatDoesLessThanTheFormulaSaysSo) {
  // The formula has three operations a point, and its two products little over two.
  const Explanation found = explained("mttkrp m=64 n=64 k=16 l=16", "algorithm=factored", 100);
  EXPECT_LT(found.work_share, 0.75);
  EXPECT_THAT(found.sentence, HasSubstr("of the plain formula's work"));
  EXPECT_EQ(matmul("m=30 n=48 k=64", "mr=6,nv=2", 65).work_share, 1);
}

TEST_F(Explaining, ACudaKernelHasItsPtxWithNoCard) {
  target = cuda::target_of(80);
  const Explanation found = explained("matmul m=64 n=64 k=64", "method=direct", 1);
  if (!found.code.gaps.empty() && found.code.gaps.front().starts_with("NVRTC, the CUDA Toolkit")) {
    GTEST_SKIP() << found.code.gaps.front();
  }
  ASSERT_THAT(found.code.gaps, testing::IsEmpty());
  EXPECT_THAT(*found.code.find("ptx"), testing::AllOf(HasSubstr(".target sm_80"), HasSubstr("fma.rn.f32")));
}

TEST_F(Explaining, AUsersLoopIsReadFromItsMachineCode) {
  const Explanation found =
      own("1024", "float s = 0; for (long i = 0; i < N; ++i) s = s * x[i] + y[i]; *z = s;", 1.5);
  EXPECT_EQ(found.finding.limit, Limit::latency) << found.sentence;
  EXPECT_THAT(*found.code.find("asm"), testing::StartsWith("dot:"));
}

TEST_F(Explaining, AUsersLoopThatIsFarSlowerThanItsInstructionsProbablyMissesTheCache) {
  const Explanation found =
      own("4096 * 4096",
          "for (long i = 0; i < 4096; ++i) for (long j = i; j < N; j += 4096) z[j] = x[j] * y[j] + 1;", 0.1);
  EXPECT_THAT(found.sentence, testing::StartsWith("Cache misses probably limit it: its 192 MiB"));
}

TEST_F(Explaining, AddressesAreTheBackwardSliceOfTheMemoryOperands) {
  const Explanation found = own("1024", R"(__asm__ volatile(".intel_syntax noprefix\n"
    "1: imul r8, r9, 24\n"             /* address, two steps from the load */
    "lea r10, [r8 + rdi]\n"            /* address */
    "vmovss xmm0, [r10]\n"
    "vmovaps xmm1, xmm0\n"
    "vmulss xmm1, xmm1, xmm1\n"
    "imul r11, r11\n"                  /* arithmetic, as no address needs it */
    "vmovss [rdx], xmm1\n"
    "inc r9\n"                         /* address, of the next iteration */
    "dec rcx\n"
    "jnz 1b\n.att_syntax" ::: "memory");)",
                                1);
  using enum codegen::Job;
  std::vector<codegen::Job> jobs;
  std::ranges::transform(found.hot_loops.at(0).code.lines, std::back_inserter(jobs), &codegen::LoopLine::job);
  EXPECT_THAT(jobs, testing::ElementsAre(address, address, memory, move, arithmetic, arithmetic, memory,
                                         address, control, control));
  EXPECT_DOUBLE_EQ(share_of(found.hot_loops.at(0).code, address), 0.3);
  EXPECT_EQ(found.hot_loops.at(0).code.bytes, 8);
}

} // namespace
} // namespace ridgeline::analysis
