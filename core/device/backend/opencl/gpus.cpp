// Finds OpenCL devices, and opens one.
#include "core/base/text.h"
#include "core/device/backend/opencl/opencl.h"
#include "core/device/backend/opencl/session.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

namespace ridgeline::opencl {
namespace {

template <typename T>
T ask(cl_device_id device, cl_device_info what) {
  return query<T>(api().clGetDeviceInfo, device, what);
}

std::string platform_name(cl_device_id device) {
  return query<std::string>(api().clGetPlatformInfo, ask<cl_platform_id>(device, CL_DEVICE_PLATFORM),
                            CL_PLATFORM_NAME);
}

bool is_cpu(cl_device_id device) {
  return (ask<cl_device_type>(device, CL_DEVICE_TYPE) & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU)) ==
         CL_DEVICE_TYPE_CPU;
}

std::vector<cl_device_id> all_devices() {
  cl_uint count = 0;
  api().clGetPlatformIDs(0, nullptr, &count);
  std::vector<cl_platform_id> platforms(count);
  if (count > 0) {
    check(api().clGetPlatformIDs(count, platforms.data(), nullptr), "listing platforms");
  }
  std::vector<cl_device_id> devices;
  for (cl_platform_id platform : platforms) {
    if (api().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) == CL_SUCCESS && count > 0) {
      devices.resize(devices.size() + count);
      check(api().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, &devices[devices.size() - count],
                                 nullptr),
            "listing devices");
    }
  }
  if (devices.empty()) {
    throw gpu::Unavailable(platforms.empty() ? "No OpenCL driver is installed."
                                             : "The OpenCL drivers find no device.",
                           "Install your GPU's OpenCL driver, or pocl-opencl-icd to run OpenCL on the CPU.");
  }
  std::ranges::stable_partition(devices, std::not_fn(is_cpu));
  return devices;
}

gpu::GpuInfo describe(cl_device_id device) {
  const auto size = [&](cl_device_info what) {
    return static_cast<std::int64_t>(ask<cl_ulong>(device, what));
  };
  Gpu limits{.api = GpuApi::opencl,
             .is_cpu = is_cpu(device),
             .has_f64 = ask<cl_device_fp_config>(device, CL_DEVICE_DOUBLE_FP_CONFIG) != 0,
             .compute_units = static_cast<int>(ask<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS)),
             .vector_bytes = static_cast<int>(
                 std::clamp(4 * ask<cl_uint>(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT), 16U, 64U)),
             .max_threads =
                 static_cast<std::int64_t>(ask<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE)),
             .shared_bytes = size(CL_DEVICE_LOCAL_MEM_SIZE),
             .max_buffer_bytes = size(CL_DEVICE_MAX_MEM_ALLOC_SIZE)};
  const auto block = ask<std::vector<std::size_t>>(device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    limits.max_block[axis] = axis < block.size() ? static_cast<std::int64_t>(block[axis]) : 1;
    limits.max_grid[axis] = INT32_MAX;
  }
  return {.model = std::string(trim(ask<std::string>(device, CL_DEVICE_NAME))),
          .driver = platform_name(device) + " " + ask<std::string>(device, CL_DRIVER_VERSION),
          .memory_bytes = size(CL_DEVICE_GLOBAL_MEM_SIZE),
          .target = {.isa = "opencl",
                     .threads = limits.is_cpu ? limits.compute_units : 1,
                     .l1_bytes = 0,
                     .l2_bytes = size(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE),
                     .l3_bytes = 0,
                     .gpu = limits}};
}

} // namespace

std::vector<gpu::GpuInfo> list_gpus() {
  std::vector<gpu::GpuInfo> gpus;
  std::ranges::transform(all_devices(), std::back_inserter(gpus), describe);
  return gpus;
}

Session::Session(int index) {
  const std::vector<cl_device_id> devices = all_devices();
  if (index >= std::ssize(devices)) {
    throw WorkError(fmt::format("opencl:{} has gone", index));
  }
  device = devices[index];
  gpu_info = describe(device);
  is_pocl = is_cpu(device) && platform_name(device) == "Portable Computing Language";
  is_nvidia = platform_name(device) == "NVIDIA CUDA";
  const std::array<cl_context_properties, 3> properties{
      CL_CONTEXT_PLATFORM,
      reinterpret_cast<cl_context_properties>(ask<cl_platform_id>(device, CL_DEVICE_PLATFORM)), 0};
  context =
      create("opening the device", api().clCreateContext, properties.data(), 1, &device, nullptr, nullptr);
  queue =
      create("making a queue", api().clCreateCommandQueue, context.get(), device, CL_QUEUE_PROFILING_ENABLE);
}

} // namespace ridgeline::opencl
