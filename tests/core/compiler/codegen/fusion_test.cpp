// Fused stages, sizes that are given with each call, and low-bit weights, under random configs.
#include "tests/core/compiler/codegen/random_configs.h"
#include "tests/core/compiler/codegen/random_task.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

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

TEST(LowBitExpressions, MayKeepTheirLevelsInAnyWholeType) {
  Random random(1);
  expect_right_answers(
      "--expr 'V[n,k] = ((W[n,k] & 15) - 8) * S[n]; Y[m,n] += X[m,k] * V[n,k]' n=9 m=3 k=64 W=i32 const=W,S",
      random, {.fixed = {"algorithm=quantised"}, .accuracy = Accuracy::fast});
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomFusions, ::testing::Range(0, testing::seed_count()));

} // namespace
} // namespace ridgeline
