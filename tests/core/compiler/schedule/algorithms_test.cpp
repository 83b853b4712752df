// Which algorithms a task is offered, and the work that they do. The property tests check their answers.
#include "core/compiler/rewrite/algorithms.h"
#include "core/task/task.h"

#include <gmock/gmock.h>

namespace ridgeline::schedule {
namespace {

std::map<std::string, double> flops_of(const char* text) {
  std::map<std::string, double> flops;
  for (const Algorithm& algorithm : cpu_algorithms(parse_task_text(text).program(), Accuracy::standard)) {
    flops[algorithm.name] = flops_in_a_call(algorithm.program);
  }
  return flops;
}

TEST(Algorithms, FollowFromTheFormOfTheIndices) {
  for (const auto& [text, names] : std::vector<std::pair<const char*, std::string>>{
           {"matmul m=64 n=64 k=64", "direct "},
           {"matmul m=1024 n=2048 k=2048", "direct strassen1 "},
           {"matmul m=2048 n=2048 k=2048", "direct strassen1 strassen2 "},
           {"--expr 'Y[i,j] += A[i-1,k] * B[k,j]' i=1024 j=1024 k=1024", "direct "},
           {"matmul m=2048 n=2047 k=2048", "direct "},
           {"matmul m=2048 n=2048 k=2048 dtype=u8", "crossed direct dots pairs "},
           {"matmul m=64 n=64 k=64 dtype=u8", "crossed direct dots pairs "},
           {"conv2d ic=32 h=14 w=14 oc=32 kh=3 kw=3 pad=1",
            "blocked16 blocked8 direct im2col winograd2 winograd4 "},
           {"conv2d ic=24 h=14 w=14 oc=64 kh=3 kw=3 stride=2", "blocked8 direct im2col "},
           {"conv2d ic=32 h=14 w=14 oc=32 kh=3 kw=3 dilation=2 layout=nhwc", "direct "},
           {"conv2d ic=32 h=14 w=14 oc=32 groups=32 kh=3 kw=3", "direct unrolled "},
           {"--expr 'Y[i,j,o] += W[o,a,b,c] * X[i+a,j+b,c]' i=3 j=3 o=16 c=16 a=3 b=3", "direct winograd2 "},
           {"softmax m=2 n=4096", "direct "},
           {"softmax m=2 n=200000", "direct online "},
           {"attention h=1 s=1 t=8192 d=64", "direct online "},
           // The second sum is measured from another row's maximum.
           {"--expr 'T[m] max= X[m,n]; S[m] += exp(X[m,n] - T[1-m])' m=2 n=200000", "direct "},
           {"bsr_dense m=8 n=64 k=64 block=8 density=0.5", "direct sparse "},
           {"bsr_dense m=8 n=64 k=64 block=8 density=0.1", "sparse "}}) {
    std::string found;
    for (const auto& [name, flops] : flops_of(text)) {
      found += name + " ";
    }
    EXPECT_EQ(found, names) << text;
  }
}

TEST(Algorithms, AChainOfMatricesIsMultipliedInTheCheapestOrder) {
  // (AB)(CD) takes 3 × 100 × 100 × 2 multiply-adds; every other order takes more.
  const auto flops = flops_of("--einsum 'ij,jk,kl,lm->im' i=100 j=100 k=2 l=100 m=100");
  EXPECT_EQ(flops.at("factored"), 2 * 3 * 100 * 100 * 2);
  EXPECT_FALSE(flops.contains("direct"));
}

TEST(Algorithms, ASeparableWindowTakesItsSideTwiceAndNotItsArea) {
  EXPECT_EQ(flops_of("blur h=100 w=100 k=9").at("factored"), 100 * 100 * (2 * 9 + 1));
}

TEST(Algorithms, OnlineAttentionTakesLongerChunksToKeepItsTuplesSmall) {
  const tensor::Program plain = parse_task_text("attention h=1 s=8192 t=65536 d=64").program();
  const tensor::Program program = cpu_algorithms(plain, Accuracy::standard).back().program;
  EXPECT_EQ(std::ranges::find(program.tensors, "Mix_chunk", &tensor::Tensor::name)->shape,
            (std::vector<std::int64_t>{4, 1, 1, 1, 8192, 64}));
}

TEST(Algorithms, StrassenSavesAnEighthAtEachLevelLessItsSums) {
  const auto flops = flops_of("matmul m=2048 n=2048 k=2048");
  EXPECT_EQ(flops.at("strassen1"), 2.0 * 7 * 1024 * 1024 * (1024 + 3 * 4));
  EXPECT_EQ(flops.at("strassen2"), 2.0 * 49 * 512 * 512 * (512 + 3 * 16));
}

TEST(Algorithms, WinogradTransformsConstantWeightsOnlyOnce) {
  const double constant = flops_of("conv2d ic=256 h=16 w=16 oc=256 kh=3 kw=3 pad=1 const=W").at("winograd4");
  const auto varying = flops_of("conv2d ic=256 h=16 w=16 oc=256 kh=3 kw=3 pad=1");
  EXPECT_LT(constant, varying.at("direct") / 3.5);
  // Three taps for each of 6 × 3 elements, and then for each of 6 × 6.
  EXPECT_EQ(varying.at("winograd4") - constant, 2 * 3 * (18 + 36) * 256 * 256);
}

} // namespace
} // namespace ridgeline::schedule
