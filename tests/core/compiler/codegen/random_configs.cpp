#include "tests/core/compiler/codegen/random_configs.h"

#include "core/compiler/codegen/llvm/compile.h"
#include "core/compiler/schedule/cpu/scheduler.h"
#include "core/compiler/tensor/sizes.h"
#include "core/device/backend/cpu/loaded_kernel.h"
#include "core/device/backend/cpu/machine.h"
#include "core/task/task.h"
#include "tests/core/compiler/codegen/on_any_inputs.h"

#include <gmock/gmock.h>

#include <cstdio>

namespace ridgeline::testing {
namespace {

std::vector<tensor::SizeValues> sizes_to_run(const tensor::Program& program, Random& random) {
  std::vector<tensor::SizeValues> calls(program.sizes.empty() ? 1 : 4);
  for (std::size_t call = 0; call < calls.size(); ++call) {
    for (const tensor::Size& size : program.sizes) {
      const auto any = static_cast<std::int64_t>(random() % (size.high - size.low + 1));
      calls[call].push_back(call == 0 ? size.low : call == 1 ? size.high : size.low + any);
    }
  }
  return calls;
}

void expect_right_kernel(const Task& task, const std::string& image, const Target& target, Random& random) {
  const cpu::Pool pool = cpu::make_pool(target.threads);
  for (const tensor::SizeValues& sizes : sizes_to_run(task.program(), random)) {
    tensor::Program program = at_sizes(task.program(), sizes);
    program = target.accuracy == Accuracy::fast ? allowing_quantisation(program) : program;
    // Ending at the guard page catches a read of even one element too many; aligned buffers reach the
    // streaming stores.
    cpu::Arguments arguments(program, random(), random() % 4 == 0 ? 64 : size_of(task.type));
    cpu::LoadedKernel kernel(image, *pool, arguments, std::int64_t{1} << 32, sizes);
    const auto run = [&] {
      kernel.reload_constants();
      kernel.run();
    };
    ASSERT_EQ(fault_on_any_inputs(program, arguments, random(), run, target.accuracy), "")
        << "at the sizes " << ::testing::PrintToString(sizes);
  }
}

} // namespace

int seed_count() {
  const char* wanted = std::getenv("RIDGELINE_TEST_SEEDS");
  return wanted != nullptr ? std::stoi(wanted) : 4;
}

void expect_right_answers(const std::string& text, Random& random, const ConfigChoice& choice) {
  const Task task = parse_task_text(text);
  const std::vector<std::string> isas = cpu::supported_isas();
  Target target{.isa = isas[random() % 2 == 0 ? 0 : random() % isas.size()],
                .threads = static_cast<int>(1 + random() % 3),
                .l3_bytes = 1}; // So that any output may be streamed.
  target.accuracy = choice.accuracy;
  target.isa = choice.isa.empty() ? target.isa : choice.isa;
  const schedule::Scheduler scheduler(
      schedule::cpu_algorithms(task.program(), choice.accuracy, choice.min_strassen_side), target);
  const Space space = scheduler.space().narrowed(parse_narrowing(scheduler.space().knobs(), choice.fixed));
  std::vector<Config> starts = scheduler.prior().seed_configs;
  std::erase_if(starts, [&](const Config& config) { return !space.valid(config); });
  ASSERT_FALSE(starts.empty());
  const Config& start = starts.at(random() % std::min<std::size_t>(starts.size(), 6));
  const std::vector<std::string> extensions =
      random() % 3 > 0 ? cpu::dot_extensions() : std::vector<std::string>();

  // Purely random configs have mostly small tiles, so one config mixes in knobs of a good one.
  Config mixed = space.sample(random).value();
  for (std::size_t knob = 0; knob < mixed.size(); ++knob) {
    mixed[knob] = random() % 2 == 0 ? start[knob] : mixed[knob];
  }
  for (const Config& config : {start, space.repair(mixed).value(), space.sample(random).value()}) {
    // Printed first, so that a crash names its case.
    std::printf("RIDGELINE_ISA=%s ridgeline tune %s --threads %d --config %s\n", target.isa.c_str(),
                task.text.c_str(), target.threads, to_string(space.knobs(), config).c_str());
    std::fflush(stdout);
    ASSERT_NO_FATAL_FAILURE(
        expect_right_kernel(task, codegen::build(scheduler.plan(config), extensions).image, target, random));
  }
}

} // namespace ridgeline::testing
