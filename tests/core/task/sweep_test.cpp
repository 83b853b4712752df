#include "core/task/sweep/sweep.h"
#include "core/task/user_kernel/kernel.h"
#include "tests/core/input_error.h"

#include <gmock/gmock.h>

namespace ridgeline {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr std::int64_t plenty = std::int64_t{64} << 30;
const Target gpu{.gpu = Gpu{.compute_units = 100}};

TEST(Sweep, ACardGetsTheDocumentedDefaults) {
  const Sweep sweep = make_sweep({}, gpu, plenty);
  EXPECT_EQ(sweep_task(sweep).text, "bandwidth pattern=sum language=cuda dtype=f32 xo=1024 k=64 xi=4096 "
                                    "bx=8,16,32,64,128,256 tx=32,64,128,256,512,1024 vec=1,2,4");
  EXPECT_EQ(bytes_of(sweep, {}), (1024 + 16) << 20);
  EXPECT_EQ(blocks_of(sweep, {.bx = 8, .tx = 96, .vec = 4}), 8 * 11);
}

TEST(Sweep, TheCpusDefaultsFitItsCoresRegistersAndMemory) {
  const Sweep sweep = make_sweep({{"dtype", "f64"}}, {.isa = "avx512", .threads = 6}, std::int64_t{2} << 30);
  EXPECT_THAT(sweep.tx, ElementsAre(1, 2, 4, 6));
  EXPECT_THAT(sweep.bx, ElementsAre(6, 24, 96, 384));
  EXPECT_THAT(sweep.vec, ElementsAre(1, 2, 8));
  EXPECT_EQ(sweep.xo, 128); // 256 MiB, which is past its caches.
  EXPECT_EQ(make_sweep({}, gpu, std::int64_t{2} << 30).xo, 512);
}

TEST(Sweep, ItsTextAloneGivesTheSameKernelForEveryPattern) {
  const Target cpu{.gpu = Gpu{.api = GpuApi::opencl, .is_cpu = true, .compute_units = 3}};
  for (const PatternEntry& pattern : patterns()) {
    for (const Target& target : {gpu, cpu}) {
      const Task task = sweep_task(make_sweep({{"pattern", pattern.name}}, target, 1 << 30));
      const Task again = parse_task_text(task.text);
      EXPECT_EQ(again.text, task.text);
      EXPECT_EQ(again.kernel()->source, task.kernel()->source) << task.text;
      EXPECT_EQ(again.kernel()->space.knobs(), task.kernel()->space.knobs()) << task.text;
    }
  }
}

TEST(Sweep, BadKeysSayWhatIsAllowed) {
  const auto error = [](const std::map<std::string, std::string>& keys) {
    return testing::input_error([&] { return make_sweep(keys, {}, plenty); });
  };
  EXPECT_THAT(error({{"vec", "3"}}), HasSubstr("vec must be a power of two"));
  EXPECT_THAT(error({{"bx", "8,,4"}}), HasSubstr("bx must be a whole number"));
  EXPECT_THAT(error({{"tx", "64..8"}}), HasSubstr("tx must be a whole number from 64"));
  EXPECT_THAT(error({{"pattern", "tirad"}}), HasSubstr("did you mean 'triad'?"));
  EXPECT_THAT(error({{"kib", "64"}}), HasSubstr("the sum pattern has no kib"));
  EXPECT_THAT(error({{"pattern", "transfer"}}), HasSubstr("choose a cuda or an opencl device"));
  EXPECT_THAT(error({{"xo", "1000000000"}, {"xi", "1000000000"}}), HasSubstr("up to 1 TiB"));
}

} // namespace
} // namespace ridgeline
