// Fused stages, sizes that are given with each call, and low-bit weights, under random configs.
#include "tests/core/compiler/codegen/random_configs.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace ridgeline {
namespace {

using testing::expect_right_answers;

// A chain of stages on T0[b,i,j], of the kinds that a transformer has.
class PipelineMaker {
public:
  explicit PipelineMaker(Random& random) : random_(random) {}

  std::string make() {
    for (int count = 2 + pick(3); count > 0; --count) {
      add_stage();
    }
    std::string keys;
    for (const char axis : std::string("bijk")) {
      if (axis == 'k' && text_.find('k') == std::string::npos) {
        continue;
      }
      const int high = axis == 'b' ? 1 + pick(3) : 2 + pick(pick(2) == 0 ? 20 : 70);
      const bool is_ranged = high > 1 && pick(3) == 0 && (constants_.empty() || axis == 'b' || axis == 'i');
      keys += is_ranged ? fmt::format(" {}={}..{}", axis, 1 + pick(high - 1), high)
                        : fmt::format(" {}={}", axis, high);
    }
    return fmt::format("--expr '{}'{}{}", text_, keys,
                       constants_.empty() ? "" : " const=" + constants_.substr(1));
  }

private:
  int pick(int count) { return static_cast<int>(random_() % count); }

  void add_stage() {
    const std::vector<const char*> patterns{
        "{1} = {0} + A{2}[b,i,{3}]",
        "{1} = {0} * {0} - tanh({0})",
        "S{2}[b,i] += {0} * {0}; {1} = {0} / sqrt(S{2}[b,i] + 1) * A{2}[{3}]",
        "S{2}[b,i] max= {0}; R{2}[b,i] min= {0}; {1} = {0} * (S{2}[b,i] - R{2}[b,i])",
        "S{2}[b,{3}] += {0}; {1} = {0} - S{2}[b,{3}] * 0.01",
        "M{2}[b,i,{3}] = select({3} <= i + {5}, {0}, -inf); S{2}[b,i] max= M{2}[b,i,{3}]; "
        "E{2}[b,i,{3}] = exp(M{2}[b,i,{3}] - S{2}[b,i]); R{2}[b,i] += E{2}[b,i,{3}]; "
        "P{2}[b,i,{3}] = E{2}[b,i,{3}] / R{2}[b,i]; T{2}[b,i,{4}] += P{2}[b,i,{3}] * A{2}[b,{3},{4}]",
        "T{2}[b,i,{4}] += {0} * W{2}[{3},{4}]",
        "U{2}[{4},{3}] = relu(A{2}[{4},{3}]) * 0.5; T{2}[b,i,{4}] += {0} * U{2}[{4},{3}]"};
    const int kind = pick(static_cast<int>(patterns.size()));
    const char other = last_ == 'j' ? 'k' : 'j';
    const std::string before = fmt::format("T{}[b,i,{}]", number_++, last_);
    text_ += (text_.empty() ? "" : "; ") + fmt::format(fmt::runtime(patterns[kind]), before,
                                                       fmt::format("T{}[b,i,{}]", number_, last_), number_,
                                                       last_, other, pick(4));
    constants_ += kind == 6 && pick(2) == 0 ? fmt::format(",W{}", number_) : "";
    last_ = kind >= 5 ? other : last_;
  }

  Random& random_;
  std::string text_;
  std::string constants_;
  int number_ = 0;
  char last_ = 'j'; // The last axis of the last result.
};

class RandomFusions : public ::testing::TestWithParam<int> {};

TEST_P(RandomFusions, OfChainsOfStagesMatchTheReference) {
  Random random(GetParam());
  for (int task = 0; task < 10 && !HasFailure(); ++task) {
    expect_right_answers(PipelineMaker(random).make(), random);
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

INSTANTIATE_TEST_SUITE_P(Seeds, RandomFusions, ::testing::Range(0, testing::seed_count()));

} // namespace
} // namespace ridgeline
