// Exported CUDA and OpenCL source builds with the usual tools, and its launcher gives the right answer.
#include "core/base/process.h"
#include "core/compiler/tensor/reference/checker.h"
#include "core/device/backend/cpu/arguments.h"
#include "core/device/backend/cuda/architecture.h"
#include "core/export/export.h"
#include "core/tuner/study/range/range_report.h"
#include "tests/core/compiler/codegen/gpu/support/cases.h"
#include "tests/support/cuda_host/cuda_host.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace ridgeline::exporting {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

const std::string dense = "dense m=37 n=24 k=160 bias=1 const=W";
const std::string all_sizes_right = "37 right; outside 1001 1001\n";

class GpuExport : public ::testing::Test {
protected:
  // A study whose best is this config.
  store::StudyId add_study(const std::string& text, const Target& target, const std::string& words) {
    const Task task = parse_task_text(text);
    const codegen::GpuGenerator generator(task.program(), target);
    const Config config = generator.space().parse(words, generator.prior().seed_configs.at(0));
    store::Study study{.task = task.text,
                       .device = target.gpu->api == GpuApi::cuda ? "cuda:0" : "opencl:0",
                       .device_model = "A \"model\" */",
                       .target = target,
                       .knobs = generator.space().knobs()};
    study.id = library.create(study);
    study.best = store::Best{.trial = 1, .config = config, .time_s = 1};
    unit = generator.unit(config);
    const Artefact artefact{.isa = target.isa, .unit = unit};
    library.update(study, &artefact);
    return study.id;
  }

  // One kernel serves the smallest and the largest sizes, and another those between. Both need scratch.
  store::StudyId add_range(const Target& target) {
    const Task task = parse_task_text("dense m=1..37 n=24 k=160 const=W");
    const codegen::GpuGenerator generator(task.program(), target);
    study::RangeReport report{.sizes = task.sizes(),
                              .pieces = {{{1}, {4}, 0}, {{5}, {20}, 1}, {{21}, {37}, 0}}};
    for (const char* words : {"method=direct,threads_k=1,split=2", "method=staged,tile_k=8,split=4"}) {
      const Config config = generator.space().parse(words, generator.prior().seed_configs.at(0));
      report.kernels.push_back({.config = words, .isa = target.isa, .unit = generator.unit(config)});
      add_kernel_names(*report.kernels.back().unit, report.kernels.size());
    }
    store::Study study{.task = task.text, .target = target, .best = store::Best{.trial = 1, .time_s = 1}};
    study.id = library.create(study);
    const Artefact artefact = study::to_artefact(report);
    library.update(study, &artefact);
    return study.id;
  }

  void add_kernel_names(const Unit& kernel, std::size_t number) {
    for (const Launch& launch : kernel.launches) {
      kernel_names.push_back(fmt::format("kernel{}::{}", number, launch.kernel));
    }
  }

  // Loads exported CUDA text, whose launches then run on the host.
  testing::HostModule& load_on_host(const std::string& text) {
    std::string table = "extern \"C\" { const void* kernel_addresses[] = {";
    for (const std::string& name : kernel_names) {
      table += fmt::format("(const void*){}, ", name);
    }
    static std::optional<testing::HostModule> running;
    running.emplace(testing::compile_for_host(read_file(FOLDER "/host_runtime.inc") + text + table + "}; }",
                                              kernel_names, {}));
    launches = 0;
    *static_cast<void (**)(const void*, unsigned, unsigned, int, void**)>(running->symbol("on_launch")) =
        [](const void* kernel, unsigned blocks, unsigned threads, int shared_bytes, void** parameters) {
          const std::vector<std::string> names = running->kernels();
          const std::span addresses(static_cast<const void**>(running->symbol("kernel_addresses")),
                                    names.size());
          running->launch(names.at(std::ranges::find(addresses, kernel) - addresses.begin()), {blocks, 1, 1},
                          {threads, 1, 1}, shared_bytes, parameters);
          ++launches;
        };
    return *running;
  }

  void write(store::StudyId study, const char* format, const char* name) {
    // The second must know the first's files for its own.
    for (int round = 0; round < 2; ++round) {
      export_study(library, {.study = study, .format = format, .path = folder.path(), .name = name});
    }
  }
  [[nodiscard]] std::string at(const char* file) const { return folder.path() / file; }
  void compile_caller(const std::string& file = "caller.c.in") const {
    run_tool({"cc", "-std=c99", "-Wall", "-Wextra", "-Werror", "-I", folder.path(), "-x", "c", "-c",
              std::string(FOLDER) + "/" + file, "-o", at("caller.o")});
  }
  static std::vector<std::string> format_names(const store::Study& study) {
    std::vector<std::string> names;
    std::ranges::transform(formats_for(study), std::back_inserter(names), &Format::name);
    return names;
  }

  TemporaryFolder folder;
  store::Library library{folder.path() / "library.db"};
  Unit unit;
  std::vector<std::string> kernel_names;
  static inline int launches = 0;
};

TEST_F(GpuExport, OpenclRunsOnTheHostsArraysAndOnTheCallersBuffers) {
  write(add_study(dense, testing::opencl_target(true), "pack=both,split=2"), "opencl", "first");
  write(add_study(dense, testing::opencl_target(false), "method=staged"), "opencl", "second");
  EXPECT_EQ(read_file(at("second.cl")), unit.source);
  compile_caller();
  run_tool({"cc", "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", at("caller.o"), at("first.c"),
            at("second.c"), "-lOpenCL", "-o", at("caller")});
  EXPECT_EQ(run_tool({at("caller")}), "host right\nagain right\nnulls 1 1\ndevice right\nshort buffer -38\n");
}

TEST_F(GpuExport, CudaBuildsWithNvccAndLinksBesideAnother) {
  if (!std::filesystem::exists(NVCC)) {
    GTEST_SKIP() << "nvcc is not installed";
  }
  write(add_study(dense, cuda::target_of(80), "method=staged"), "cuda", "first");
  write(add_study(dense, cuda::target_of(80), "method=direct"), "cuda", "second");
  write(add_study(dense + " act=gelu dtype=bf16", cuda::target_of(80), "method=tensor_cores"), "cuda", "Vec");
  compile_caller();
  EXPECT_EQ(run_tool({NVCC, "-DRIDGELINE_NVTX", "-c", at("first.cu"), "-o", at("first.o")}), "");
  EXPECT_THAT(read_file(at("first.o")), HasSubstr("NVTX_INJECTION64_PATH"));
  EXPECT_EQ(run_tool({NVCC, "-arch=sm_80", at("caller.o"), at("first.cu"), at("second.cu"), at("Vec.cu"),
                      "-o", at("caller")}),
            "");
  EXPECT_THAT(run_tool({at("caller")}),
              ::testing::AnyOf("no device\n", "host right\nagain right\nnulls 1 1\n"));
}

TEST_F(GpuExport, CudaLauncherGivesTheRightAnswerOnTheHost) {
  const std::string text = "dense m=100 n=128 k=256 bias=1 const=W";
  write(add_study(
            text, cuda::target_of(90),
            "method=staged,vector=4,tile_m=8,tile_n=8,threads_m=16,threads_n=16,tile_k=32,buffers=2,split=2"),
        "cuda", "net");
  ASSERT_EQ(unit.launches.size(), 2);
  ASSERT_GT(unit.launches[0].shared_bytes, 48 << 10);
  add_kernel_names(unit, 1);
  testing::HostModule& module = load_on_host(read_file(at("net.cu")));
  const auto create = reinterpret_cast<void* (*)(void*)>(module.symbol("net_create"));
  const auto run = reinterpret_cast<int (*)(void*, void*, void*, void*)>(module.symbol("net_run"));
  const auto run_device =
      reinterpret_cast<int (*)(void*, void*, void*, void*, void*)>(module.symbol("net_run_device"));

  const tensor::Program program = parse_task_text(text).program();
  const cpu::Arguments arguments(program, 1);
  const std::span<void* const> all = arguments.all();
  const tensor::Checker checker(program, all, 1, std::nullopt);
  void* handle = create(all[1]);
  poison_outputs(program, all);
  EXPECT_EQ(run(handle, all[0], all[2], all[3]), 0);
  EXPECT_EQ(checker.check(all).fault, std::nullopt);
  poison_outputs(program, all);
  EXPECT_EQ(run_device(handle, all[0], all[2], all[3], nullptr), 0);
  EXPECT_EQ(checker.check(all).fault, std::nullopt);
  EXPECT_NE(run_device(handle, static_cast<float*>(all[0]) + 1, all[2], all[3], nullptr), 0);
  EXPECT_EQ(launches, 4);
  reinterpret_cast<void (*)(void*)>(module.symbol("net_destroy"))(handle);
  EXPECT_EQ(*static_cast<int*>(module.symbol("live_buffers")), 0);
}

TEST_F(GpuExport, OpenclServesEachPieceOfARange) {
  write(add_range(testing::opencl_target(false)), "opencl", "ranged");
  EXPECT_THAT(read_file(at("ranged.2.cl")), HasSubstr("barrier("));
  compile_caller("range_caller.c.in");
  run_tool({"cc", "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", at("caller.o"), at("ranged.c"),
            "-lOpenCL", "-o", at("caller")});
  EXPECT_EQ(run_tool({at("caller")}), all_sizes_right);
}

TEST_F(GpuExport, CudaOfARangeBuildsWithNvcc) {
  if (!std::filesystem::exists(NVCC)) {
    GTEST_SKIP() << "nvcc is not installed";
  }
  write(add_range(cuda::target_of(80)), "cuda", "ranged");
  compile_caller("range_caller.c.in");
  EXPECT_EQ(run_tool({NVCC, "-arch=sm_80", at("caller.o"), at("ranged.cu"), "-o", at("caller")}), "");
  EXPECT_THAT(run_tool({at("caller")}), ::testing::AnyOf("no device\n", all_sizes_right));
}

TEST_F(GpuExport, CudaServesEachPieceOfARangeOnTheHost) {
  write(add_range(cuda::target_of(90)), "cuda", "ranged");
  kernel_names.emplace_back("set_size");
  testing::HostModule& module = load_on_host(read_file(at("ranged.cu")));
  const auto create = reinterpret_cast<void* (*)(void*)>(module.symbol("ranged_create"));
  const auto run = reinterpret_cast<int (*)(void*, std::int64_t, void*, void*)>(module.symbol("ranged_run"));
  for (const int m : {1, 4, 5, 20, 21, 37}) {
    const tensor::Program program = parse_task_text(fmt::format("dense m={} n=24 k=160", m)).program();
    const cpu::Arguments arguments(program, 1);
    const std::span<void* const> all = arguments.all();
    void* handle = create(all[1]);
    poison_outputs(program, all);
    EXPECT_EQ(run(handle, 38, all[0], all[2]), 1001);
    EXPECT_EQ(run(handle, m, all[0], all[2]), 0);
    EXPECT_EQ(tensor::Checker(program, all, 1, std::nullopt).check(all).fault, std::nullopt) << m;
    reinterpret_cast<void (*)(void*)>(module.symbol("ranged_destroy"))(handle);
  }
}

TEST_F(GpuExport, OffersOnlyTheFormatsThatFit) {
  store::Study study = library.study(add_study(dense, testing::opencl_target(false), "method=staged"));
  EXPECT_THAT(format_names(study),
              ElementsAre("opencl", "defines", "json", "csv", "html", "kernel-tuner", "t4"));
  for (const char* format : {"lib", "llvm", "asm", "cuda"}) {
    EXPECT_THAT([&] { write(study.id, format, "name"); },
                ThrowsMessage<InputError>(
                    HasSubstr(std::string("has a kernel for opencl:0, so it does not export as ") + format +
                              "; use one of: opencl, defines")));
  }
  study.target = cuda::target_of(90);
  EXPECT_THAT(format_names(study),
              ElementsAre("cuda", "defines", "json", "csv", "html", "kernel-tuner", "t4"));
  study.target = {.isa = "avx2"};
  EXPECT_THAT(format_names(study),
              ElementsAre("lib", "llvm", "asm", "defines", "json", "csv", "html", "kernel-tuner", "t4"));
  study.fingerprint = "a user's kernel";
  EXPECT_THAT(format_names(study), ElementsAre("defines", "json", "csv", "html", "kernel-tuner", "t4"));
  study.best.reset();
  EXPECT_THAT(format_names(study), ElementsAre("json", "csv", "kernel-tuner", "t4"));
}

} // namespace
} // namespace ridgeline::exporting
