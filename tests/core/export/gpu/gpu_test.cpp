// Exported CUDA and OpenCL source builds with the usual tools, and its launcher gives the right answer.
#include "core/base/process.h"
#include "core/compiler/tensor/reference/checker.h"
#include "core/device/backend/cpu/arguments.h"
#include "core/device/backend/cuda/architecture.h"
#include "core/export/export.h"
#include "tests/core/compiler/codegen/gpu/support/cases.h"
#include "tests/support/cuda_host/cuda_host.h"

#include <gmock/gmock.h>

namespace ridgeline::exporting {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

const std::string dense = "dense m=37 n=24 k=160 bias=1 const=W";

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

  void write(store::StudyId study, const char* format, const char* name) {
    // The second must know the first's files for its own.
    for (int round = 0; round < 2; ++round) {
      export_study(library, {.study = study, .format = format, .path = folder.path(), .name = name});
    }
  }
  [[nodiscard]] std::string at(const char* file) const { return folder.path() / file; }
  void compile_caller() const {
    run_tool({"cc", "-std=c99", "-Wall", "-Wextra", "-Werror", "-I", folder.path(), "-x", "c", "-c",
              std::string(FOLDER) + "/caller.c.in", "-o", at("caller.o")});
  }
  static std::vector<std::string> format_names(const store::Study& study) {
    std::vector<std::string> names;
    std::ranges::transform(formats_for(study), std::back_inserter(names), &Format::name);
    return names;
  }

  TemporaryFolder folder;
  store::Library library{folder.path() / "library.db"};
  Unit unit;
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
  testing::HostModule module(
      testing::compile_for_host(read_file(FOLDER "/host_runtime.inc") + read_file(at("net.cu")),
                                {unit.launches[0].kernel, unit.launches[1].kernel}, {}));
  static testing::HostModule* running;
  static int launches;
  running = &module;
  launches = 0;
  *static_cast<void (**)(unsigned, unsigned, int, void**)>(module.symbol("on_launch")) =
      [](unsigned blocks, unsigned threads, int shared_bytes, void** parameters) {
        running->launch(running->kernels().at(launches++ % 2), {blocks, 1, 1}, {threads, 1, 1}, shared_bytes,
                        parameters);
      };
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
