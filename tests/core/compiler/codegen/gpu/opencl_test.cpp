// Generated OpenCL kernels give the reference's answer, and Oclgrind finds no race or stray access in them.
// RIDGELINE_TEST_SEEDS=N runs more seeds.
#include "core/base/process.h"
#include "core/base/text.h"
#include "core/device/backend/opencl/opencl.h"
#include "tests/core/compiler/codegen/gpu/support/run.h"

#include <gmock/gmock.h>

namespace ridgeline::testing {
namespace {

using ::testing::HasSubstr;

class OpenclKernels : public ::testing::TestWithParam<int> {
protected:
  void SetUp() override {
    try {
      context = opencl::open_context(0);
    } catch (const gpu::Unavailable& absent) {
      GTEST_SKIP() << absent.what();
    }
  }

  void expect_right_answer(const Task& task) {
    const Case generated = random_case(task, opencl_target(random() % 2 == 0), random);
    EXPECT_EQ(fault_on_device(*context, generated), "") << generated.unit.source;
  }

  Random random{static_cast<std::uint64_t>(GetParam())};
  std::unique_ptr<gpu::Context> context;
};

TEST_P(OpenclKernels, OfRandomTasksMatchTheReference) {
  for (int i = 0; i < 30 && !HasFailure(); ++i) {
    expect_right_answer(random_gpu_task(random));
  }
}

TEST_P(OpenclKernels, OfAwkwardTasksMatchTheReference) {
  for (const std::string& text : awkward_gpu_tasks()) {
    expect_right_answer(parse_task_text(text));
  }
}

TEST_P(OpenclKernels, OfFusedStagesMatchTheReference) {
  for (int i = 0; i < 12 && !HasFailure(); ++i) {
    const Case generated = random_fusion_case(opencl_target(i % 3 != 0), random);
    EXPECT_EQ(fault_on_device(*context, generated), "") << generated.unit.source;
  }
}

TEST_P(OpenclKernels, ThatSkipMaskedColumnsMatchTheReference) {
  for (int i = 0; i < 4 && !HasFailure(); ++i) {
    const Case generated = random_causal_case(opencl_target(i % 2 == 0), random);
    EXPECT_EQ(fault_on_device(*context, generated), "") << generated.unit.source;
  }
}

TEST_P(OpenclKernels, OfRangesMatchTheReferenceAtAnySize) {
  for (int i = 0; i < 6 && !HasFailure(); ++i) {
    const Case generated = random_ranged_case(opencl_target(i % 2 == 0), random);
    EXPECT_EQ(fault_on_device(*context, generated), "")
        << ::testing::PrintToString(generated.sizes) << generated.unit.source;
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, OpenclKernels, ::testing::Range(0, gpu_seed_count()));

class Oclgrind : public ::testing::TestWithParam<int> {
protected:
  void SetUp() override {
    if (!std::filesystem::exists(OCLGRIND_ICD)) {
      GTEST_SKIP() << "Oclgrind is not installed";
    }
  }

  // What follows the line that names the case.
  static std::string report(const std::vector<std::string>& arguments) {
    std::vector<std::string> command{"env",
                                     std::string("OCL_ICD_VENDORS=") + OCLGRIND_ICD,
                                     "OCLGRIND_DATA_RACES=1",
                                     "OCLGRIND_UNIFORM_WRITES=1",
                                     "OCLGRIND_MAX_ERRORS=3",
                                     "OCLGRIND_NUM_THREADS=1",
                                     sibling_program("run_opencl_case")};
    command.insert(command.end(), arguments.begin(), arguments.end());
    const std::string output = run_tool(command);
    return std::string(trim(output.substr(output.find('\n') + 1)));
  }

  const std::string clean = "Oclgrind Simulator: right";
};

TEST_P(Oclgrind, FindsNothingInRandomKernels) {
  Random random(GetParam() + 1000);
  for (int i = 0; i < 24 && !HasFailure(); ++i) {
    const bool is_cpu = i % 3 == 0;
    const Case generated = random_case(random_gpu_task(random, 6e4), opencl_target(is_cpu), random);
    EXPECT_EQ(report({generated.task.text, is_cpu ? "processor" : "gpu", generated.config}), clean)
        << generated.unit.source;
  }
}

TEST_P(Oclgrind, FindsNothingInFusedKernels) {
  Random random(GetParam() + 4000);
  for (int i = 0; i < 12 && !HasFailure(); ++i) {
    const std::string device = i % 4 == 0 ? "processor" : i % 4 == 1 ? "gpu" : "small";
    const Target target = opencl_target(device == "processor");
    const Case generated =
        random_fusion_case(device == "small" ? with_little_shared_memory(target) : target, random, 4e4);
    EXPECT_EQ(report({generated.task.text, device, generated.config}), clean) << generated.unit.source;
  }
}

TEST_P(Oclgrind, FindsNothingInKernelsThatSkipMaskedColumns) {
  Random random(GetParam() + 6000);
  for (int i = 0; i < 3 && !HasFailure(); ++i) {
    const Case generated = random_causal_case(opencl_target(false), random, 24);
    EXPECT_EQ(report({generated.task.text, "gpu", generated.config}), clean) << generated.unit.source;
  }
}

TEST_P(Oclgrind, FindsNothingInKernelsOfRanges) {
  Random random(GetParam() + 5000);
  for (int i = 0; i < 6 && !HasFailure(); ++i) {
    const Case generated = random_ranged_case(opencl_target(false), random, 6e4);
    EXPECT_EQ(report({generated.task.text, "gpu", generated.config}), clean) << generated.unit.source;
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, Oclgrind, ::testing::Range(0, gpu_seed_count()));

TEST_F(Oclgrind, FindsThatFusedStagesNeedTheirBarriersToOrderGlobalMemory) {
  const std::string task = "attention h=2 s=10 t=70 d=4";
  EXPECT_EQ(report({task, "small", "inline=0,fuse=4"}), clean);
  EXPECT_THAT(report({task, "small", "inline=0,fuse=4", " | CLK_GLOBAL_MEM_FENCE", ""}),
              HasSubstr("data race"));
}

TEST_F(Oclgrind, FindsAMissingBarrierAndAMissingBound) {
  const std::string task = "matmul m=13 n=16 k=24";
  for (const std::string buffers : {"1", "2"}) {
    const std::string config =
        "method=staged,vector=2,tile_m=2,tile_n=2,threads_m=4,threads_n=4,tile_k=8,buffers=" + buffers;
    EXPECT_EQ(report({task, "gpu", config}), clean);
    EXPECT_THAT(report({task, "gpu", config, "barrier(CLK_LOCAL_MEM_FENCE);", ""}), HasSubstr("data race"));
    EXPECT_THAT(report({task, "gpu", config, "< 13", "< 14"}), HasSubstr("Invalid write"));
  }
}

} // namespace
} // namespace ridgeline::testing
