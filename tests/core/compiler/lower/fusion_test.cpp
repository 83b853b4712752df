#include "core/compiler/schedule/causal_mask.h"
#include "tests/core/compiler/lower/cpu_lowering.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace ridgeline::testing {
namespace {

using ::testing::HasSubstr;

std::int64_t working_bytes(const schedule::CpuPlan& plan) {
  const ir::Module module = lower::lower(plan);
  return module.kept_bytes + module.call_temporary_bytes + module.scratch_bytes;
}

// Attention as a user might write it, with one of its stages replaced.
std::string spelt_out(const std::string& score, const std::string& power = "exp(S[i,j] - M[i])") {
  return fmt::format(
      "--expr 'D[i,j] += Q[i,d] * K[j,d]; S[i,j] = {}; M[i] max= S[i,j]; E[i,j] = {}; Z[i] += E[i,j]; "
      "P[i,j] = E[i,j] / Z[i]; O[i,d] += P[i,j] * V[j,d]' i=128 j=128 d=16",
      score, power);
}

double hidden_share(const std::string& task) {
  const Task parsed = parse_task_text(task);
  return schedule::hidden_flops(parsed.program(), 32) / parsed.program().flops();
}

TEST(Fusion, AttentionsMemoryGrowsWithTheLengthUnderEveryConfig) {
  for (const std::int64_t length : {8192, 32768}) {
    const schedule::Scheduler scheduler(
        parse_task_text(fmt::format("attention h=2 s={} d=64", length)).program(), {.isa = "avx2"});
    Random random(1);
    for (int draw = 0; draw < 10; ++draw) {
      EXPECT_LT(working_bytes(scheduler.plan(scheduler.space().sample(random).value())), 4 * 256 * length);
    }
  }
}

TEST(Fusion, AnExpressionOfAttentionIsOneGroup) {
  EXPECT_THAT(lower::loops_text(planned(spelt_out("D[i,j] * 0.25"), "fuse=32")),
              HasSubstr("// Stages S, M, E, Z, P, O, fused\nfor block in range(4):"));
}

TEST(Fusion, SiblingReductionsShareABlock) {
  EXPECT_THAT(
      lower::loops_text(planned("--expr 'Low[m] min= X[m,n]; High[m] max= X[m,n]' m=64 n=512", "fuse=4")),
      HasSubstr("// Stages Low, High, fused"));
}

TEST(Fusion, ACausalSoftmaxStopsAtTheLastColumnThatItsRowsSee) {
  EXPECT_THAT(lower::loops_text(planned("attention h=1 s=128 t=160 d=16 causal=1", "fuse=32")),
              HasSubstr("t_extent = select(0 < has_huge_V, 160, 32*s_block + 64)"));
  // Four blocks see 1, 2, 3 and 4 quarters of the columns.
  for (const char* score : {"select(j <= i, D[i,j], -inf)", "select(j > i, -inf, D[i,j]) * 0.25"}) {
    EXPECT_NEAR(hidden_share(spelt_out(score)), 3.0 / 8, 0.02) << score;
  }
}

TEST(Fusion, NoColumnIsSkippedUnlessItAddsNothing) {
  EXPECT_EQ(hidden_share(spelt_out("select(j <= i, D[i,j], -1e9)")), 0);
  EXPECT_EQ(hidden_share(spelt_out("select(j < i, D[i,j], -inf)")), 0); // The first row sees none.
  EXPECT_EQ(hidden_share(spelt_out("select(j <= i, D[i,j], -inf) * -1")), 0);
  EXPECT_EQ(hidden_share(spelt_out("select(j <= i, D[i,j], -inf)", "exp(S[i,j] - M[i]) + 1")), 0);
}

TEST(Fusion, LowBitWeightsStayPacked) {
  constexpr std::int64_t packed_bytes = 512 * 1024 / 32 * 18;
  const std::string task = "dense m=1 n=512 k=1024 wtype=q4_0";
  EXPECT_LT(working_bytes(planned(task + " const=W", "lanes=8,nv=2,pack_n=once")), packed_bytes + 4096);
  EXPECT_LT(working_bytes(planned(task, "lanes=8")), packed_bytes / 4);
}

TEST(Fusion, AScanDoesWorkInProportionToItsLength) {
  for (const char* rest : {"select(j <= i, X[j], 0)'", "select(j > i, 0, X[j])' dtype=i64"}) {
    const Task task = parse_task_text(fmt::format("--expr 'Y[i] += {} i=100000 j=100000", rest));
    const auto algorithms = schedule::cpu_algorithms(task.program(), Accuracy::standard);
    ASSERT_EQ(algorithms.size(), 1);
    EXPECT_LT(algorithms.front().program.flops(), 60 * 100000) << rest;
  }
}

} // namespace
} // namespace ridgeline::testing
