// Random tasks under random configs, for every instruction set that can run here, against the f64 reference,
// on ordinary and hard inputs. RIDGELINE_TEST_SEEDS=N runs more seeds.
#include "core/compiler/codegen/llvm/compile.h"
#include "core/compiler/schedule/cpu/scheduler.h"
#include "core/task/task.h"
#include "tests/core/compiler/codegen/random_configs.h"
#include "tests/core/compiler/codegen/random_task.h"

#include "core/device/backend/cpu/machine.h"
#include <gmock/gmock.h>

namespace ridgeline {
namespace {

using testing::expect_right_answers;
using testing::seed_count;

class RandomKernels : public ::testing::TestWithParam<int> {};

TEST_P(RandomKernels, OfOperatorsMatchTheReference) {
  Random random(GetParam());
  for (int task = 0; task < 25 && !HasFailure(); ++task) {
    expect_right_answers(testing::random_operator(random), random);
  }
}

TEST_P(RandomKernels, OfExpressionsMatchTheReference) {
  Random random(GetParam());
  for (int task = 0; task < 25 && !HasFailure(); ++task) {
    expect_right_answers(testing::random_expression(random), random);
  }
}

TEST_P(RandomKernels, OfEveryAlgorithmMatchTheReference) {
  Random random(GetParam());
  for (const auto& [text, algorithms] : std::vector<std::pair<const char*, std::vector<const char*>>>{
           {"conv2d ic=32 h=9 w=14 oc=40 kh=3 kw=3 pad=1 const=W",
            {"im2col", "blocked8", "blocked16", "winograd2", "winograd4"}},
           {"conv2d n=2 ic=16 h=8 w=8 oc=17 kh=3 kw=3 pad=1 layout=nhwc bias=1 residual=1 act=relu",
            {"winograd2", "winograd4"}},
           {"conv2d ic=32 h=7 w=6 oc=32 groups=2 kh=3 kw=3 pad=2,0,0,1 dtype=f16 const=X", {"winograd4"}},
           {"conv3d ic=16 d=3 h=6 w=6 oc=16 kd=1 kh=3 kw=3 layout=nchw8c dtype=f64", {"winograd4"}},
           {"conv2d ic=8 h=12 w=35 oc=8 groups=8 kh=3 kw=3 pad=1 x_zero=7 w_zero=120 dtype=u8", {"unrolled"}},
           {"conv2d ic=3 h=11 w=19 oc=20 kh=3 kw=3 pad=1 x_zero=9 w_zero=99 bias=1 dtype=u8 const=W",
            {"dots"}},
           {"conv2d ic=16 h=5 w=9 oc=36 groups=2 kh=2 kw=3 pad=1 layout=nhwc x_zero=-9 scale=channel "
            "dtype=i8",
            {"dots"}},
           {"matmul m=37 n=50 k=70 batch=2 wtype=u8 w_zero=3 dtype=i8", {"dots"}},
           {"dense m=20 n=33 k=258 dtype=bf16", {"dots"}},
           {"mttkrp m=20 n=40 k=3 l=9 dtype=bf16", {"factored"}},
           {"blur h=20 w=45 k=5", {"unrolled", "factored"}},
           {"bsr_dense m=35 n=96 k=40 block=16x1 density=0.2 const=W", {"sparse"}},
           {"bsr_dense m=70 n=40 k=64 block=8x8 density=0.3 bias=1", {"sparse"}},
       }) {
    for (const char* algorithm : algorithms) {
      expect_right_answers(text, random, {.fixed = {std::string("algorithm=") + algorithm}});
    }
  }
}

TEST_P(RandomKernels, OfWidenedBytesMatchTheReference) {
  Random random(GetParam());
  const std::vector<std::string> isas = cpu::supported_isas();
  for (const char* isa : {"sse2", "avx2"}) {
    for (const char* text :
         {"conv2d ic=5 h=6 w=9 oc=20 kh=3 kw=3 pad=1 x_zero=9 w_zero=99 bias=1 dtype=u8 const=W",
          "conv2d ic=8 h=9 w=7 oc=11 kh=3 kw=3 pad=1 stride=2 x_zero=255 layout=nhwc dtype=u8 wtype=i8",
          "dense m=1..13 n=50 k=71 wtype=u8 w_zero=255 x_zero=-128 dtype=i8"}) {
      if (std::ranges::count(isas, isa) > 0) {
        expect_right_answers(text, random, {.fixed = {"algorithm=pairs"}, .isa = isa});
        expect_right_answers(text, random, {.fixed = {"algorithm=crossed"}, .isa = isa});
      }
    }
  }
}

// A space offers it only for sizes whose reference would take too long.
TEST_P(RandomKernels, OfStrassensProductMatchTheReference) {
  Random random(GetParam());
  for (const char* text : {"matmul m=36 n=68 k=44", "matmul m=20 n=40 k=24 batch=3 dtype=f64",
                           "dense m=24 n=36 k=40 bias=1 act=relu const=W dtype=f16",
                           "--einsum 'kab,cjk->jabc' a=3 b=20 c=2 j=28 k=32",
                           "--expr 'Y[i,j] += A[2*i+1,k+2] * B[31-k,j]' i=20 j=24 k=32"}) {
    for (const char* algorithm : {"strassen1", "strassen2"}) {
      expect_right_answers(text, random,
                           {.fixed = {std::string("algorithm=") + algorithm}, .min_strassen_side = 4});
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomKernels, ::testing::Range(0, seed_count()));

TEST(Kernels, OfAwkwardTasksMatchTheReference) {
  Random random(1);
  for (const char* text : {
           "matmul m=1 n=1 k=1",
           "matmul m=1 n=97 k=1 const=A,B",
           "matmul m=131 n=1 k=257",
           "conv2d ic=32 h=7 w=7 oc=80 kh=3 kw=3 pad=1 const=W",
           "conv2d ic=1 h=1 w=1 oc=1 kh=3 kw=3 pad=1",
           "conv2d ic=24 h=7 w=7 oc=24 groups=24 kh=3 kw=3 pad=1 layout=nhwc const=W",
           "conv2d ic=3 h=20 w=70 oc=3 groups=3 kh=3 kw=3 stride=3 pad=1 dtype=f16",
           "pool2d c=3 h=9 w=41 kh=3 kw=3 stride=2 pad=1 dtype=bf16",
           "pool2d c=2 h=20 w=20 kh=9 kw=9 pad=8",
           "pool2d c=3 h=9 w=41 kh=3 kw=3 pad=1 dtype=i8",
           "bsr_dense m=1 n=1 k=1 block=1 density=1",
           "bsr_dense m=1 n=64 k=64 block=1 density=0.001 const=W",
           "bsr_dense m=9 n=64 k=8 block=64x8 density=1 const=W dtype=i8",
           "--expr 'Y[i] += X[i,k] * X[i,k] * 0.001' i=19 k=40 dtype=i8",
           "--expr 'Y[i,j] += (A[i,k,r] - 3) * (B[k] + 1)' i=19 j=2 k=12 r=3 dtype=u8",
           "blur h=1 w=1 k=5 sigma=1",
           "blur h=40 w=50 k=15 sigma=3",
           "--einsum 'ij,jk,kl,lm->im' i=30 j=31 k=2 l=33 m=34 const=B,C",
           "--expr 'Y[i] += X[i-r,r-i] * W[r]' i=40 r=3 X=9x1",
           "--expr 'Y[i] = 3' i=37",
           "--expr 'S += X[i] * X[i]' i=100000",
           "--expr 'Y[j,i] = X[i,j]' i=67 j=45",
           "--expr 'Y[i] += A[i,i] * s' i=19",
           "--expr 'Y[4*i+r] = X[r,i]' i=33 r=4",
           "--expr 'Y[i] = X[1000*i-1]' i=50 X=7",
           "--expr 'Y[i,j] max= X[2*i+r-1,2*j+s-1]' i=14 j=14 r=3 s=3 X=28x28",
           ("--expr 'M[i] max= X[i,j]; E[i,j] = exp(X[i,j] - M[i]); S[i] += E[i,j]; Y[i,j] = E[i,j] / S[i]' "
            "i=23 j=101"),
           "--expr 'T[i,j] += A[i,k] * B[k,j]; D[i,l] += T[i,j] * C[j,l]' i=30 j=41 k=52 l=63 const=B,C",
           "--expr 'P[i] = A[i] + B[i]; Q[i] = A[i] - B[i]' i=50",
       }) {
    expect_right_answers(text, random);
  }
}

TEST(Kernels, UseADotProductInstructionOnlyWhereItIsOffered) {
  for (const auto& [type, isa, extension, instruction] :
       {std::tuple("u8", "avx512", "avx512_vnni", "vpdpbusd"),
        std::tuple("i8", "avx2", "avx2_vnni", "vpdpbusd"),
        std::tuple("bf16", "avx512", "avx512_bf16", "vdpbf16ps")}) {
    const schedule::Scheduler scheduler(
        parse_task_text(std::string("matmul m=64 n=64 k=64 dtype=") + type).program(), {.isa = isa});
    const schedule::CpuPlan plan = scheduler.plan(scheduler.space().parse("algorithm=dots", {}));
    const Artefact with = codegen::build(plan, {"avx2_vnni", "avx512_vnni", "avx512_bf16"});
    EXPECT_EQ(with.isa, extension);
    EXPECT_THAT(codegen::assemble(with.source), ::testing::HasSubstr(instruction));
    const Artefact without = codegen::build(plan);
    EXPECT_EQ(without.isa, isa);
    EXPECT_THAT(codegen::assemble(without.source), ::testing::Not(::testing::HasSubstr(instruction)));
  }
}

TEST(Kernels, CompileForEveryInstructionSetOnAnyMachine) {
  const Task task = parse_task_text("matmul m=64 n=64 k=64");
  for (const auto& [isa, instruction] :
       {std::pair("avx512", "vfmadd[0-9]+ps.zmm"), std::pair("avx2", "vfmadd[0-9]+ps.ymm"),
        std::pair("sse2", "mulps.xmm")}) {
    const schedule::Scheduler scheduler(task.program(), {.isa = isa});
    const std::string text =
        codegen::assemble(codegen::build(scheduler.plan(scheduler.prior().seed_configs.at(0))).source);
    EXPECT_THAT(text, ::testing::ContainsRegex(instruction));
    EXPECT_EQ(text.find("zmm") != std::string::npos, std::string(isa) == "avx512");
  }
}

} // namespace
} // namespace ridgeline
