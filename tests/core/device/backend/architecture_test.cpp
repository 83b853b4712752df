#include "core/device/backend/cuda/architecture.h"
#include "core/device/backend/cuda/nvrtc.h"

#include <gmock/gmock.h>

#if __has_include(<cuda_occupancy.h>)
#include <cuda_occupancy.h>
#endif

namespace ridgeline::cuda {
namespace {

using testing::HasSubstr;
using testing::Optional;

TEST(Architecture, ResidentBlocksAreThoseOfNvidiasCalculator) {
#if __has_include(<cuda_occupancy.h>)
  for (const int architecture : {75, 80, 86, 87, 89, 90, 100, 120}) {
    const Multiprocessor unit = multiprocessor_of(architecture);
    cudaOccDeviceProp gpu_info;
    gpu_info.computeMajor = architecture / 10;
    gpu_info.computeMinor = architecture % 10;
    gpu_info.maxThreadsPerBlock = 1024;
    gpu_info.maxThreadsPerMultiprocessor = static_cast<int>(unit.threads);
    gpu_info.regsPerBlock = gpu_info.regsPerMultiprocessor = 65536;
    gpu_info.warpSize = 32;
    gpu_info.sharedMemPerBlock = 48 << 10;
    gpu_info.sharedMemPerMultiprocessor = unit.shared_bytes;
    gpu_info.numSms = 1;
    gpu_info.sharedMemPerBlockOptin = target_of(architecture).gpu->shared_bytes;
    gpu_info.reservedSharedMemPerBlock = unit.reserved_bytes;
    for (int i = 0; i < 6 * 5 * 5; ++i) {
      const int threads = std::array{32, 96, 100, 256, 640, 1024}[i % 6];
      const int registers = std::array{16, 33, 72, 129, 255}[i / 6 % 5];
      const int dynamic = std::array{0, 1000, 16384, 33000, 60000}[i / 30];
      cudaOccFuncAttributes function;
      function.maxThreadsPerBlock = 1024;
      function.numRegs = registers;
      function.sharedSizeBytes = 520;
      function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
      function.maxDynamicSharedSizeBytes = dynamic;
      const cudaOccDeviceState state;
      cudaOccResult theirs{};
      const cudaOccError error =
          cudaOccMaxActiveBlocksPerMultiprocessor(&theirs, &gpu_info, &function, &state, threads, dynamic);
      if (error == CUDA_OCC_ERROR_UNKNOWN_DEVICE) {
        break; // The toolkit is older than the architecture.
      }
      ASSERT_EQ(error, CUDA_OCC_SUCCESS) << architecture;
      EXPECT_EQ(resident_blocks(architecture, {.block = {threads, 1, 1}, .shared_bytes = dynamic},
                                {.registers = registers, .shared_bytes = 520}),
                theirs.activeBlocksPerMultiprocessor)
          << "sm_" << architecture << " " << threads << " " << registers << " " << dynamic;
    }
  }
#else
  GTEST_SKIP() << "the CUDA Toolkit is not installed";
#endif
}

TEST(Architecture, ReadsEachFunctionsOwnFiguresFromTheLog) {
  const std::string log = "ptxas info    : Compiling entry function 'sum_2' for 'sm_90'\n"
                          "    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\n"
                          "ptxas info    : Used 10 registers, used 0 barriers\n"
                          "ptxas info    : Compiling entry function 'sum' for 'sm_90'\n"
                          "    64 bytes stack frame, 60 bytes spill stores, 72 bytes spill loads\n"
                          "ptxas info    : Used 168 registers, used 1 barriers, 8192 bytes smem\n";
  EXPECT_THAT(read_resources(log, "sum"), testing::FieldsAre(168, 60, 8192, 384));
  EXPECT_THAT(read_resources(log, "sum_2"), testing::FieldsAre(10, 0, 0, testing::Ge(1024)));
  EXPECT_EQ(read_resources(log, "other").registers, -1);
}

TEST(Architecture, EachLimitIsNamed) {
  const Gpu gpu = *target_of(86).gpu;
  const auto fault = [&](const Launch& launch, const gpu::Resources& used = {}) {
    return gpu::limit_fault({.launches = {launch}}, gpu, {used});
  };
  EXPECT_EQ(fault({.block = {1024, 1, 1}, .shared_bytes = 99 << 10}), std::nullopt);
  EXPECT_THAT(fault({.block = {64, 32, 1}}), Optional(HasSubstr("2048 threads, and the device allows 1024")));
  EXPECT_THAT(fault({.block = {1, 1, 128}}), Optional(HasSubstr("128 threads along z")));
  EXPECT_THAT(fault({.grid = {1, 65536, 1}}), Optional(HasSubstr("65536 blocks along y")));
  EXPECT_THAT(fault({.shared_bytes = 99 << 10}, {.shared_bytes = 4}),
              Optional(HasSubstr("101380 bytes of shared")));
  EXPECT_THAT(fault({.block = {512, 1, 1}}, {.registers = 168, .max_threads = 384}),
              Optional(HasSubstr("with 168 registers each the device allows 384")));
}

} // namespace
} // namespace ridgeline::cuda
