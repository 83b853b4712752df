// Fused stages, sizes that are given with each call, and low-bit weights, under random configs.
#include "core/compiler/codegen/llvm/compile.h"
#include "core/compiler/schedule/cpu/scheduler.h"
#include "core/device/backend/cpu/loaded_kernel.h"
#include "core/device/backend/cpu/machine.h"
#include "core/task/task.h"
#include "tests/core/compiler/codegen/random_configs.h"
#include "tests/core/compiler/codegen/random_task.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cstring>

namespace ridgeline {
namespace {

using testing::expect_right_answers;

class RandomFusions : public ::testing::TestWithParam<int> {};

TEST_P(RandomFusions, OfChainsOfStagesMatchTheReference) {
  Random random(GetParam());
  for (int task = 0; task < 10 && !HasFailure(); ++task) {
    expect_right_answers(testing::random_pipeline(random, true), random);
  }
}

TEST_P(RandomFusions, OfLayersMatchTheReference) {
  Random random(GetParam());
  for (const char* text : {
           "attention h=4 kv_heads=2 s=70 t=83 d=20 causal=1",
           "attention b=2 h=2 s=37 d=16 dtype=f16 const=K,V",
           "layernorm m=37 n=100 residual=1",
           "gated_mlp m=21 n=50 k=33 const=Gate,Up,Down",
           ("--expr 'D[c,y,x] += X[c,y+r-1,x+s-1] * K[c,r,s]; A[c,y,x] = relu(D[c,y,x]); Y[o,y,x] += "
            "A[c,y,x] * W[o,c]' "
            "c=12 y=9 x=19 r=3 s=3 o=20 X=12x9x19 const=K,W"),
       }) {
    expect_right_answers(text, random);
  }
}

TEST_P(RandomFusions, OfScansAndSiblingsMatchTheReference) {
  Random random(GetParam());
  for (const char* text : {
           "--expr 'Y[m,i] += select(j <= i, X[m,j], 0)' m=5 i=800 j=800",
           "--expr 'Y[i,m] += select(j < i, X[j,m] * X[j,m], 0)' m=1..20 i=131 j=131",
           "--expr 'Y[i] max= select(i >= j, X[j], -inf)' i=1001 j=1001 dtype=f16",
           "--expr 'Y[i] += select(j > i, 0, X[j])' i=333 j=333 dtype=i64",
           "--expr 'Y[i] += select(j <= i, 2, 0)' i=320 j=320",
           "--expr 'Low[m] min= X[m,n]; High[m] max= X[m,n]' m=37 n=70",
           "--expr 'Top[m] max= X[m,n]; At[m] min= select(X[m,n] == Top[m], n, 70)' m=37 n=70",
       }) {
    expect_right_answers(text, random);
  }
}

TEST_P(RandomFusions, OfTupleReductionsMatchTheReference) {
  Random random(GetParam());
  for (const char* text : {
           "softmax m=2 n=140001",
           "layernorm m=1 n=131072 residual=1",
           "attention h=4 kv_heads=2 s=3 t=8193 d=8 causal=1 dtype=f16",
           // Whole chunks are masked, and the weights are divided before the product.
           ("--expr 'S[s,t] = select(t < 3000, X[t,s], -inf); M[s] max= S[s,t]; E[s,t] = exp(S[s,t] - M[s]); "
            "Z[s] += E[s,t]; P[s,t] = E[s,t] / Z[s]; O[d,s] += V[t,d] * P[s,t]' s=5 t=9300 d=3 dtype=f64"),
           ("--expr 'T[n] = select(n < 50000, X[n], -3e38); M max= T[n]; S += exp(T[n] - M) * T[n]' "
            "n=140001"),
           "--expr 'S += X[n]; V += (X[n] - S / 150000) * (X[n] - S / 150000)' n=150000",
           "--expr 'Top[m] max= X[m,n]; At[m] min= select(X[m,n] == Top[m], n, 140000)' m=2 n=140000",
           "--expr 'Low min= X[n]; At max= select(Low == X[n], n, -1)' n=131073 X=i32",
       }) {
    expect_right_answers(text, random, {.fixed = {"algorithm=online"}});
  }
}

TEST_P(RandomFusions, OfWinogradWithVaryingWeightsMatchTheReference) {
  Random random(GetParam());
  for (const char* text : {"conv2d n=2 ic=24 h=7 w=6 oc=70 kh=3 kw=3 pad=1 bias=1 act=relu",
                           "conv2d ic=50 h=5 w=9 oc=20 kh=3 kw=3 pad=1 grad=input"}) {
    expect_right_answers(
        text, random, {.fixed = {fmt::format("algorithm=winograd{}", 2 + GetParam() % 2 * 2), "fuse=16,32"}});
  }
}

TEST_P(RandomFusions, OfRangesMatchTheReferenceAtAnySize) {
  Random random(GetParam());
  for (const char* text : {
           "dense m=1..70 n=50 k=33 bias=1 const=W",
           "matmul m=3..40 n=1..90 k=1..70",
           "matmul m=9 n=20 k=36 batch=1..5 dtype=u8",
           "conv2d n=1..3 ic=5 h=7 w=9 oc=6 kh=3 kw=3 pad=1 const=W",
           "conv2d n=1..3 ic=6 h=7 w=19 oc=6 groups=6 kh=3 kw=3 pad=1",
           "attention h=2 s=1..40 t=1..50 d=8",
           "--expr 'Y[b,i,j] = T[I[b,i],j]' b=1..3 i=1..9 j=21 T=30x21 I=i32",
           "--expr 'Y[j,i] = X[i,j]' i=1..40 j=1..40",
       }) {
    expect_right_answers(text, random);
  }
}

TEST_P(RandomFusions, OfLowBitWeightsMatchTheReference) {
  Random random(GetParam());
  for (const auto& [format, constants] :
       {std::pair("q4_0", "W"), std::pair("q8_0", "W"), std::pair("i4 group=16", "W,Scales,Zeros"),
        std::pair("i4 group=64", "W,Scales,Zeros")}) {
    const std::string text = fmt::format("dense m={} n={} k=192 bias={} wtype={}",
                                         random() % 2 == 0 ? "1..5" : std::to_string(1 + random() % 9),
                                         1 + random() % 70, random() % 2, format);
    expect_right_answers(text, random);
    expect_right_answers(text + " const=" + constants, random);
    expect_right_answers(text + " const=" + constants, random,
                         {.fixed = {"algorithm=quantised"}, .accuracy = Accuracy::fast});
  }
}

// The reference's tolerance is at the size of the offset, which would hide a loss here.
TEST(OnlineVariance, IsAccurateOnARowThatDriftsFarFromZero) {
  constexpr std::size_t length = 140001;
  const Task task = parse_task_text(
      fmt::format("--expr 'S += X[n]; V += (X[n] - S / {0}) * (X[n] - S / {0})' n={0}", length));
  std::vector<float> row(length);
  for (std::size_t i = 0; i < length; ++i) {
    row[i] = 1e4F + static_cast<float>(i) / length;
  }
  cpu::Arguments arguments;
  std::memcpy(arguments.add("X", sizeof(float) * length).data(), row.data(), sizeof(float) * length);
  const char* output = arguments.add("V", sizeof(float)).data();
  const schedule::Algorithm online = schedule::cpu_algorithms(task.program(), Accuracy::standard).back();
  ASSERT_EQ(online.name, "online");
  const schedule::Scheduler scheduler({online}, {.isa = cpu::supported_isas().back()});
  const cpu::Pool pool = cpu::make_pool(1);
  cpu::LoadedKernel(codegen::build(scheduler.plan(scheduler.prior().seed_configs.at(0))).image, *pool,
                    arguments, 1 << 30)
      .run();
  float squares = 0;
  std::memcpy(&squares, output, sizeof(float));
  EXPECT_NEAR(squares / length, 1.0 / 12, 2e-4);
}

TEST(LowBitExpressions, MayKeepTheirLevelsInAnyWholeType) {
  Random random(1);
  expect_right_answers(
      "--expr 'V[n,k] = ((W[n,k] & 15) - 8) * S[n]; Y[m,n] += X[m,k] * V[n,k]' n=9 m=3 k=64 W=i32 const=W,S",
      random, {.fixed = {"algorithm=quantised"}, .accuracy = Accuracy::fast});
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomFusions, ::testing::Range(0, testing::seed_count()));

} // namespace
} // namespace ridgeline
