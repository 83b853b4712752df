// Kernels for AMX. Where the CPU has none, its instructions are emulated and the rest run as they are.
#include "core/compiler/codegen/llvm/compile.h"
#include "core/compiler/codegen/llvm/machine_code/inner_loop.h"
#include "core/compiler/schedule/cpu/scheduler.h"
#include "core/compiler/tensor/reference/checker.h"
#include "core/device/backend/cpu/loaded_kernel.h"
#include "core/device/backend/cpu/machine.h"
#include "core/task/task.h"
#include "tests/core/compiler/codegen/amx_emulator.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace ridgeline {
namespace {

using ::testing::Field;
using ::testing::HasSubstr;

// Gives the assembly of the kernels that used the unit.
std::string expect_right_on_matrix_unit(const std::string& text, const std::string& isa, Random& random) {
  const Task task = parse_task_text(text);
  const Target target{.isa = isa, .threads = 2};
  cpu::Arguments arguments(task.program(), random(), size_of(task.type));
  const tensor::Checker checker(task.program(), arguments.all(), 1, std::nullopt);
  const cpu::Pool pool = cpu::make_pool(target.threads);
  const schedule::Scheduler scheduler(task.program(), target);
  const int lanes = target.vector_bytes() / 4;
  // Two squares down, two across and three across.
  const std::array<std::pair<int, int>, 3> tiles{{{lanes + 1, 1}, {lanes / 2, 2}, {lanes / 2, 3}}};
  std::string assembly;
  for (int tried = 0, used = 0; tried < 100 && used < 6; ++tried) {
    const Space space = scheduler.space().narrowed(parse_narrowing(
        scheduler.space().knobs(),
        {"algorithm=dots", "vector=cols", fmt::format("lanes={}", lanes),
         fmt::format("mr={}..30", tiles[used % 3].first), fmt::format("nv={}", tiles[used % 3].second)}));
    const Config config = space.sample(random).value();
    const Artefact artefact = codegen::build(scheduler.plan(config), {isa + "_amx"});
    if (artefact.isa != isa + "_amx") {
      continue;
    }
    ++used;
    SCOPED_TRACE(text + " " + isa + " " + to_string(space.knobs(), config));
    cpu::LoadedKernel kernel(artefact.image, *pool, arguments, std::int64_t{1} << 32);
    poison_outputs(task.program(), arguments.all());
    kernel.run();
    EXPECT_EQ(checker.check(arguments.all()).fault.value_or(""), "");
    EXPECT_EQ(arguments.take_overrun().value_or(""), "");
    assembly += codegen::assemble(artefact.source);
  }
  return assembly;
}

TEST(MatrixUnit, GivesTheReferencesAnswers) {
  const std::vector<std::string> extensions = cpu::dot_extensions();
  std::vector<std::string> isas = cpu::supported_isas();
  // With AVX-512, a tile's last steps use its other dot-product instructions.
  std::erase_if(isas, [&](const std::string& isa) {
    return isa != "avx2" && (isa != "avx512" || std::ranges::count(extensions, "avx512_bf16") == 0);
  });
  if (isas.empty()) {
    GTEST_SKIP() << "this CPU has no AVX2";
  }
  const testing::AmxEmulator emulator;
  Random random(1);
  for (const std::string& isa : isas) {
    for (const auto& [text, instruction] : {
             std::pair("matmul m=59 n=53 k=200 dtype=u8 wtype=i8", "tdpbusd"),
             std::pair("matmul m=30 n=48 k=128 batch=2 dtype=i8 wtype=u8 w_zero=3", "tdpbsud"),
             std::pair("dense m=41 n=35 k=150 dtype=bf16 bias=1 act=relu const=W", "tdpbf16ps"),
             std::pair(
                 "conv2d ic=72 h=3 w=19 oc=50 kh=3 kw=3 pad=1 layout=nhwc x_zero=9 scale=0.0005 dtype=u8 "
                 "wtype=i8 const=W",
                 "tdpbusd"),
         }) {
      EXPECT_THAT(expect_right_on_matrix_unit(text, isa, random),
                  AllOf(HasSubstr(instruction), HasSubstr("tmm6")))
          << text;
    }
  }
}

TEST(MatrixUnit, IsUsedByAFirstTrialAndOnlyWhereItIsOffered) {
  const schedule::Scheduler scheduler(parse_task_text("dense m=256 n=256 k=256 dtype=bf16 const=W").program(),
                                      {.isa = "avx512"});
  int used = 0;
  for (const Config& start : scheduler.prior().seed_configs) {
    const Artefact artefact = codegen::build(scheduler.plan(start), {"avx512_bf16", "avx512_amx"});
    if (artefact.isa == "avx512_amx" && used++ == 0) {
      EXPECT_THAT(codegen::assemble(artefact.source),
                  AllOf(HasSubstr("tdpbf16ps"), HasSubstr("tilerelease")));
      const codegen::Reading reading = codegen::read_code(
          {.elf = artefact.image, .functions = {"compute.Y"}, .isa = "avx512", .cpu_name = "native"});
      EXPECT_THAT(reading.loops.at(0).lines,
                  Contains(Field(&codegen::LoopLine::text, HasSubstr("tdpbf16ps"))));
      EXPECT_EQ(codegen::build(scheduler.plan(start), {"avx512_bf16"}).isa, "avx512_bf16");
    }
  }
  EXPECT_GT(used, 0);
}

} // namespace
} // namespace ridgeline
