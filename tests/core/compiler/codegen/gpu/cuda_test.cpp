// Generated CUDA text gives the reference's answer on the host, and NVRTC compiles it for real architectures.
// RIDGELINE_TEST_SEEDS=N runs more seeds.
#include "core/device/backend/cuda/architecture.h"
#include "core/device/backend/cuda/nvrtc.h"
#include "tests/core/compiler/codegen/gpu/support/run.h"
#include "tests/core/compiler/codegen/random_task.h"
#include "tests/support/cuda_host/cuda_host.h"

#include <gmock/gmock.h>

#include <regex>
#include <sys/mman.h>

namespace ridgeline::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// A 16-bit product under a random config that uses tensor cores.
Case random_tensor_core_case(const Target& target, Random& random) {
  while (true) {
    const Task task = parse_task_text(random_operator(random));
    const codegen::GpuGenerator generator(task.program(), target);
    const Space space = generator.space();
    if (const auto method =
            space.knobs().empty() ? std::nullopt : find_value(space.knobs()[0], "tensor_cores");
        method && task.program().flops() < 1e7) {
      Config config = random_config(generator, random);
      config[0] = *method;
      return make_case(task, target, to_string(space.knobs(), space.repair(config).value()));
    }
  }
}

class CudaKernels : public ::testing::TestWithParam<int> {
protected:
  static void expect_right_answer(const Case& generated) {
    EXPECT_EQ(fault_on_host(generated), "") << generated.unit.source;
  }

  Random random{static_cast<std::uint64_t>(GetParam()) + 2000};
  const Target target = cuda::target_of(90);
};

TEST_P(CudaKernels, OfRandomTasksMatchTheReferenceOnTheHost) {
  for (int i = 0; i < 40 && !HasFailure(); ++i) {
    expect_right_answer(random_case(random_gpu_task(random), target, random));
  }
}

TEST_P(CudaKernels, OfAwkwardTasksMatchTheReferenceOnTheHost) {
  for (const std::string& text : awkward_gpu_tasks()) {
    expect_right_answer(random_case(parse_task_text(text), target, random));
  }
}

TEST_P(CudaKernels, OfFusedStagesMatchTheReferenceOnTheHost) {
  for (int i = 0; i < 40 && !HasFailure(); ++i) {
    expect_right_answer(random_fusion_case(i % 2 == 0 ? target : with_little_shared_memory(target), random));
  }
}

TEST_P(CudaKernels, ThatSkipMaskedColumnsMatchTheReferenceOnTheHost) {
  for (int i = 0; i < 8 && !HasFailure(); ++i) {
    expect_right_answer(random_causal_case(i % 2 == 0 ? target : with_little_shared_memory(target), random));
  }
}

TEST_P(CudaKernels, OfRangesMatchTheReferenceAtAnySize) {
  for (int i = 0; i < 30 && !HasFailure(); ++i) {
    const Case generated =
        random_ranged_case(i % 2 == 0 ? target : with_little_shared_memory(target), random);
    SCOPED_TRACE(::testing::PrintToString(generated.sizes));
    expect_right_answer(generated);
  }
}

TEST_P(CudaKernels, OnTensorCoresMatchTheReferenceOnTheHost) {
  for (int i = 0; i < 12 && !HasFailure(); ++i) {
    const Case generated = random_tensor_core_case(target, random);
    EXPECT_THAT(generated.unit.source, HasSubstr("mma_sync"));
    expect_right_answer(generated);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, CudaKernels, ::testing::Range(0, gpu_seed_count()));

TEST(CudaText, NeedsItsBarriersAndCanTakeDynamicSharedMemory) {
  Case generated = make_case(parse_task_text("matmul m=128 n=128 k=128"), cuda::target_of(90),
                             "method=staged,vector=4,tile_m=8,tile_n=8,threads_m=16,threads_n=16,tile_k=32,"
                             "buffers=2,pad=16,split=1,resident=1");
  EXPECT_EQ(generated.unit.launches.at(0).shared_bytes, 2 * 2 * 32 * (128 + 4) * 4);
  EXPECT_EQ(fault_on_host(generated), "");
  generated.unit.source =
      std::regex_replace(generated.unit.source, std::regex(R"(    __syncthreads\(\);)"), "");
  EXPECT_THAT(fault_on_host(generated), HasSubstr("but should be"));
}

TEST(CudaText, LaunchesOnlyTheBlocksThatACallsSizesNeed) {
  const auto blocks = [](const std::string& task, const std::string& config, std::int64_t size) {
    Unit unit = make_case(parse_task_text(task), cuda::target_of(90), config).unit;
    codegen::set_sizes(unit, {size});
    return unit.launches.at(0).grid[0];
  };
  const std::string tiles =
      "method=staged,vector=4,tile_m=4,tile_n=4,threads_m=8,threads_n=8,tile_k=8,swizzle=1,split=2";
  EXPECT_EQ(blocks("matmul m=1..256 n=128 k=256", tiles, 33), 2 * 4 * 2);
  EXPECT_EQ(blocks("matmul m=96 n=1..256 k=256", tiles, 32), 3 * 1 * 2);
  EXPECT_EQ(blocks("softmax m=1..256 n=128", "fuse=4", 9), 3);
}

TEST(CudaText, NeedsItsGuardToSkipMaskedColumns) {
  Case generated =
      make_case(parse_task_text("attention h=1 s=64 d=8 causal=1"), cuda::target_of(90), "fuse=4");
  EXPECT_EQ(fault_on_host(generated), "");
  generated.unit.source =
      std::regex_replace(generated.unit.source, std::regex(R"(\(int\)tmp_guard\[0\])"), "0");
  EXPECT_THAT(fault_on_host(generated), HasSubstr("but should be"));
}

TEST(CudaText, ReachesElementsPast32Bits) {
  constexpr std::size_t row = 1'000'000'000;
  const Unit unit = make_case(parse_task_text("--expr 'Y[i] += X[i,300000000*j+5]' i=6 j=4 X=6x1000000000"),
                              cuda::target_of(90), "")
                        .unit;
  // Only the pages that are touched take memory.
  void* x = mmap(nullptr, 6 * row * sizeof(float), PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (x == MAP_FAILED) {
    GTEST_SKIP() << "the system will not map 24 GB";
  }
  for (std::size_t i = 0; i < 24; ++i) {
    static_cast<float*>(x)[i / 4 * row + i % 4 * 300'000'000 + 5] = static_cast<float>(i);
  }
  std::vector<float> sums(6);
  void* y = sums.data();
  const Launch& launch = unit.launches.at(0);
  HostModule(compile_for_host(unit.source, {launch.kernel}, {}))
      .launch(launch.kernel, launch.grid, launch.block, 0, std::array<void*, 2>{&x, &y}.data());
  munmap(x, 6 * row * sizeof(float));
  EXPECT_THAT(sums, ::testing::ElementsAre(6, 22, 38, 54, 70, 86));
}

class Nvrtc : public ::testing::TestWithParam<int> {
protected:
  void SetUp() override {
    try {
      known = cuda::known_architectures();
    } catch (const gpu::Unavailable& absent) {
      GTEST_SKIP() << absent.what();
    }
  }

  std::vector<int> known;
};

TEST_P(Nvrtc, CompilesRandomKernelsWithinTheDevicesLimits) {
  Random random(GetParam() + 3000);
  for (const int architecture : {80, 90, 120}) {
    if (std::ranges::count(known, architecture) == 0) {
      GTEST_SKIP() << cuda::compiler_name() << " does not know sm_" << architecture;
    }
    const Target target = cuda::target_of(architecture);
    for (int i = 0; i < 12 && !HasFailure(); ++i) {
      const Unit unit = (i < 2   ? random_tensor_core_case(target, random)
                         : i < 4 ? random_fusion_case(target, random)
                         : i < 6 ? random_ranged_case(target, random)
                                 : random_case(random_gpu_task(random), target, random))
                            .unit;
      EXPECT_EQ(gpu::limit_fault(unit, *target.gpu, cuda::compile(unit, architecture).resources),
                std::nullopt);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, Nvrtc, ::testing::Range(0, gpu_seed_count()));

TEST_F(Nvrtc, FindsNoSpillsInTheFirstConfigOfALargeProduct) {
  for (const auto& [type, uses_tensor_cores] :
       {std::pair("f32", false), std::pair("f16", true), std::pair("bf16", true)}) {
    const Unit unit = make_case(parse_task_text(std::string("matmul m=4096 n=4096 k=4096 dtype=") + type),
                                cuda::target_of(90), "")
                          .unit;
    EXPECT_EQ(cuda::compile(unit, 90).resources.at(0).spill_bytes, 0);
    EXPECT_EQ(unit.source.find("mma_sync") != std::string::npos, uses_tensor_cores);
    EXPECT_THAT(unit.source, Not(::testing::ContainsRegex("min\\(|< 4096")))
        << "the sizes divide, so nothing needs a bound";
  }
}

TEST_F(Nvrtc, CompilesOffsetsPast32Bits) {
  for (const char* text :
       {"--expr 'Y[i,j] = X[j,i]' i=70001 j=70003", "matmul m=70001 n=70003 k=70005 dtype=f16"}) {
    const Unit unit = make_case(parse_task_text(text), cuda::target_of(90), "").unit;
    EXPECT_THAT(unit.source, HasSubstr("(wide)"));
    EXPECT_FALSE(cuda::compile(unit, 90).code.empty());
  }
}

} // namespace
} // namespace ridgeline::testing
