// Describes NVIDIA's GPUs.
#include "core/device/backend/cuda/cuda.h"
#include "core/device/backend/cuda/driver.h"
#include "core/device/backend/cuda/nvrtc.h"
#include "core/device/backend/cuda/sensors.h"
#include "core/device/backend/cuda/vendors.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::cuda {

std::string bus_id(int device) {
  std::array<char, 64> id{};
  check(driver().cuDeviceGetPCIBusId(id.data(), id.size() - 1, device), "asking for the GPU's address");
  return id.data();
}

gpu::GpuInfo describe_gpu(int device) {
  const Driver& cu = driver();
  const auto ask = [&](int attribute) {
    int value = 0;
    check(cu.cuDeviceGetAttribute(&value, attribute, device), "asking for the GPU's limits");
    return value;
  };
  std::array<char, 256> name{};
  check(cu.cuDeviceGetName(name.data(), name.size() - 1, device), "asking for the GPU's name");
  std::size_t memory = 0;
  check(cu.cuDeviceTotalMem_v2(&memory, device), "asking for the GPU's memory");
  // A GPU that shares the host's memory may know neither.
  int memory_khz = 0;
  int bus_bits = 0;
  cu.cuDeviceGetAttribute(&memory_khz, device_memory_khz, device);
  cu.cuDeviceGetAttribute(&bus_bits, device_bus_bits, device);
  const Gpu limits{.architecture = 10 * ask(device_major) + ask(device_minor),
                   .compute_units = ask(device_multiprocessors),
                   .max_threads = ask(device_max_threads),
                   .max_block = {ask(device_max_block_x), ask(device_max_block_y), ask(device_max_block_z)},
                   .max_grid = {ask(device_max_grid_x), ask(device_max_grid_y), ask(device_max_grid_z)},
                   .shared_bytes = ask(device_max_shared),
                   .max_buffer_bytes = static_cast<std::int64_t>(memory),
                   // Two transfers a clock.
                   .rated_bytes_per_s = 2e3 * memory_khz * bus_bits / 8};
  return {.model = name.data(),
          .driver = fmt::format("CUDA {}.{}, {}", cu.version / 1000, cu.version % 1000 / 10, compiler_name()),
          .memory_bytes = static_cast<std::int64_t>(memory),
          .target = {.isa = fmt::format("sm_{}", limits.architecture),
                     .l1_bytes = 0,
                     .l2_bytes = ask(device_l2_bytes),
                     .l3_bytes = 0,
                     .gpu = limits},
          .vendors = vendor_names(),
          .has_energy = Sensors(bus_id(device)).energy_j().has_value()};
}

std::vector<gpu::GpuInfo> list_gpus() {
  int count = 0;
  check(driver().cuDeviceGetCount(&count), "counting the GPUs");
  if (compiler_major() > driver().version / 1000) {
    throw gpu::Unavailable(fmt::format("{} makes code that this driver, for CUDA {}, cannot load.",
                                       compiler_name(), driver().version / 1000),
                           "Upgrade the driver, or set CUDA_HOME to an older CUDA Toolkit.");
  }
  std::vector<gpu::GpuInfo> gpus;
  for (int index = 0; index < count; ++index) {
    int device = 0;
    check(driver().cuDeviceGet(&device, index), "finding a GPU");
    gpus.push_back(describe_gpu(device));
  }
  const std::vector<int> known = known_architectures();
  const auto is_known = [&](const gpu::GpuInfo& gpu_info) {
    return std::ranges::count(known, gpu_info.target.gpu->architecture) > 0;
  };
  if (!gpus.empty() && std::ranges::none_of(gpus, is_known)) {
    throw gpu::Unavailable(
        fmt::format("{} cannot build for the {}, which is {}.", compiler_name(), gpus[0].model,
                    gpus[0].target.isa),
        fmt::format("Install {} CUDA Toolkit, and set CUDA_HOME to its folder.",
                    gpus[0].target.gpu->architecture < known.at(0) ? "an older" : "a newer"));
  }
  return gpus;
}

} // namespace ridgeline::cuda
