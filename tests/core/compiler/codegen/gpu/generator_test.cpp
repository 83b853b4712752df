// The generator's space keeps to the device's limits, its prior is usable, and it refuses what cannot run.
#include "core/device/backend/cuda/architecture.h"
#include "tests/core/compiler/codegen/gpu/support/cases.h"
#include "tests/core/input_error.h"

#include <gmock/gmock.h>

#include <cmath>
#include <regex>
#include <set>

namespace ridgeline::testing {
namespace {

using codegen::GpuGenerator;
using ::testing::HasSubstr;

// As the source declares them.
std::int64_t local_bytes(const std::string& kernel) {
  static const std::regex array(R"(__local (float|double) \w+\[(\d+)\])");
  std::int64_t bytes = 0;
  for (auto each = std::sregex_iterator(kernel.begin(), kernel.end(), array); each != std::sregex_iterator();
       ++each) {
    bytes += ((*each)[1] == "float" ? 4 : 8) * std::stol((*each)[2]);
  }
  return bytes;
}

TEST(GpuSpace, KeepsToASmallDevicesLimits) {
  Target target = opencl_target(false);
  target.gpu->max_threads = 64;
  target.gpu->shared_bytes = 2048;
  Random random(1);
  std::int64_t max_bytes = 0;
  for (const char* text : {"matmul m=500 n=512 k=300", "dense m=64 n=64 k=4096 dtype=f64",
                           "--expr 'Y[i] += X[i,j]' i=99 j=9999"}) {
    const GpuGenerator generator(parse_task_text(text).program(), target);
    for (int i = 0; i < 40; ++i) {
      const Unit unit = generator.unit(random_config(generator, random));
      EXPECT_EQ(gpu::limit_fault(unit, *target.gpu), std::nullopt);
      max_bytes = std::max(max_bytes, local_bytes(unit.source.substr(0, unit.source.find("\n}\n"))));
    }
  }
  EXPECT_LE(max_bytes, 2048);
  EXPECT_GT(max_bytes, 1024);
}

TEST(GpuPrior, HasValidDistinctStartsAndFiniteNumbersForEveryTask) {
  Random random(2);
  for (int i = 0; i < 60; ++i) {
    const Task task = random_gpu_task(random);
    SCOPED_TRACE(task.text);
    const GpuGenerator generator(task.program(),
                                 i % 3 == 0 ? cuda::target_of(80) : opencl_target(i % 3 == 1));
    const Prior prior = generator.prior();
    const Space space = generator.space();
    EXPECT_EQ(std::set(prior.seed_configs.begin(), prior.seed_configs.end()).size(),
              prior.seed_configs.size());
    EXPECT_TRUE(
        std::ranges::all_of(prior.seed_configs, [&](const Config& start) { return space.valid(start); }));
    const Config config = space.sample(random).value();
    EXPECT_TRUE(std::isnormal(prior.estimate_s(config)));
    for (const FeatureSet& set : prior.features) {
      const std::vector<float> row = set.of(config);
      EXPECT_EQ(row.size(), set.columns.size());
      EXPECT_TRUE(std::ranges::all_of(row, [](float value) { return std::isfinite(value); }));
    }
  }
}

TEST(GpuSpace, OffersTensorCoresOnlyWhereTheyExist) {
  const auto offers = [](const std::string& task, const Target& target) {
    const Space space = GpuGenerator(parse_task_text(task).program(), target).space();
    return find_value(space.knobs().at(0), "tensor_cores").has_value();
  };
  const std::string conv = "conv2d ic=64 h=14 w=14 oc=64 kh=3 kw=3 pad=1 dtype=";
  EXPECT_TRUE(offers(conv + "f16", cuda::target_of(75)));
  EXPECT_FALSE(offers(conv + "bf16", cuda::target_of(75)));
  EXPECT_TRUE(offers(conv + "bf16", cuda::target_of(80)));
  EXPECT_FALSE(offers(conv + "f32", cuda::target_of(80)));
  EXPECT_FALSE(offers(conv + "f16", opencl_target(false)));
}

TEST(GpuGenerator, RefusesWhatADeviceCannotDo) {
  Target target = opencl_target(false);
  target.gpu->has_f64 = false;
  target.gpu->max_buffer_bytes = 1000;
  const auto refusal = [&](const char* text) {
    return input_error([&] { return GpuGenerator(parse_task_text(text).program(), target); });
  };
  EXPECT_THAT(refusal("matmul m=2 n=2 k=2 dtype=f64"), HasSubstr("has no f64"));
  EXPECT_THAT(refusal("matmul m=2 n=20 k=20"), HasSubstr("B takes 1600 bytes"));
  EXPECT_THAT(refusal("--expr 'Y[i] = T[I[i]]' i=1..9 T=30 I=i32"), HasSubstr("I holds indices"));
}

} // namespace
} // namespace ridgeline::testing
