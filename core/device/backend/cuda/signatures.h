// Every function and constant of NVIDIA's libraries that Ridgeline uses, as lists for a macro X. Ridgeline
// builds without their headers, so a test compares these lists with the headers wherever those are installed.
// Every function gives an int, which is 0 on success.
#pragma once

#include <array>
#include <cstddef>

namespace ridgeline::cuda {

using Handle = void*;
using Address = unsigned long long; // On the device.

// nvmlFieldValue_t
struct FieldValue {
  unsigned field = 0;
  unsigned scope = 0; // 0 is the GPU alone.
  long long time_us = 0;
  long long latency_us = 0;
  int type = 0;
  int result = 0;
  alignas(8) unsigned value = 0; // One member of a union, for the type `unsigned_value`.
};

} // namespace ridgeline::cuda

// clang-format off
#define RIDGELINE_DRIVER_FUNCTIONS(X) \
  X(cuInit, unsigned) \
  X(cuDriverGetVersion, int*) \
  X(cuGetErrorName, int, const char**) \
  X(cuGetErrorString, int, const char**) \
  X(cuDeviceGetCount, int*) \
  X(cuDeviceGet, int*, int) \
  X(cuDeviceGetName, char*, int, int) \
  X(cuDeviceGetAttribute, int*, int, int) \
  X(cuDeviceGetPCIBusId, char*, int, int) \
  X(cuDeviceTotalMem_v2, std::size_t*, int) \
  X(cuDevicePrimaryCtxRetain, Handle*, int) \
  X(cuDevicePrimaryCtxRelease_v2, int) \
  X(cuCtxSetCurrent, Handle) \
  X(cuStreamCreate, Handle*, unsigned) \
  X(cuStreamDestroy_v2, Handle) \
  X(cuStreamSynchronize, Handle) \
  X(cuStreamWaitValue32_v2, Handle, Address, unsigned, unsigned) \
  X(cuEventCreate, Handle*, unsigned) \
  X(cuEventDestroy_v2, Handle) \
  X(cuEventRecord, Handle, Handle) \
  X(cuEventElapsedTime, float*, Handle, Handle) \
  X(cuMemAlloc_v2, Address*, std::size_t) \
  X(cuMemFree_v2, Address) \
  X(cuMemHostAlloc, void**, std::size_t, unsigned) \
  X(cuMemFreeHost, void*) \
  X(cuMemHostGetDevicePointer_v2, Address*, void*, unsigned) \
  X(cuMemcpyHtoDAsync_v2, Address, const void*, std::size_t, Handle) \
  X(cuMemcpyDtoHAsync_v2, void*, Address, std::size_t, Handle) \
  X(cuMemcpyDtoDAsync_v2, Address, Address, std::size_t, Handle) \
  X(cuMemsetD8Async, Address, unsigned char, std::size_t, Handle) \
  X(cuModuleLoadData, Handle*, const void*) \
  X(cuModuleUnload, Handle) \
  X(cuModuleGetFunction, Handle*, Handle, const char*) \
  X(cuModuleGetGlobal_v2, Address*, std::size_t*, Handle, const char*) \
  X(cuFuncGetAttribute, int*, int, Handle) \
  X(cuFuncSetAttribute, Handle, int, int) \
  X(cuLaunchKernel, Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle, \
    void**, void**)

// Each is our name, NVIDIA's and the value.
#define RIDGELINE_DRIVER_CONSTANTS(X) \
  X(out_of_memory, CUDA_ERROR_OUT_OF_MEMORY, 2) \
  X(stub_library, CUDA_ERROR_STUB_LIBRARY, 34) \
  X(no_device, CUDA_ERROR_NO_DEVICE, 100) \
  X(out_of_resources, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, 701) \
  X(driver_mismatch, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, 803) \
  X(stream_non_blocking, CU_STREAM_NON_BLOCKING, 1) \
  X(wait_at_least, CU_STREAM_WAIT_VALUE_GEQ, 0) \
  X(host_mapped, CU_MEMHOSTALLOC_DEVICEMAP, 2) \
  X(device_max_threads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1) \
  X(device_max_block_x, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 2) \
  X(device_max_block_y, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 3) \
  X(device_max_block_z, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 4) \
  X(device_max_grid_x, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 5) \
  X(device_max_grid_y, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 6) \
  X(device_max_grid_z, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 7) \
  X(device_multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16) \
  X(device_memory_khz, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 36) \
  X(device_bus_bits, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 37) \
  X(device_l2_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 38) \
  X(device_major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75) \
  X(device_minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76) \
  X(device_max_shared, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97) \
  X(function_max_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0) \
  X(function_max_dynamic_shared, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)

#define RIDGELINE_NVRTC_FUNCTIONS(X) \
  X(nvrtcVersion, int*, int*) \
  X(nvrtcGetNumSupportedArchs, int*) \
  X(nvrtcGetSupportedArchs, int*) \
  X(nvrtcCreateProgram, Handle*, const char*, const char*, int, const char* const*, const char* const*) \
  X(nvrtcDestroyProgram, Handle*) \
  X(nvrtcAddNameExpression, Handle, const char*) \
  X(nvrtcGetLoweredName, Handle, const char*, const char**) \
  X(nvrtcCompileProgram, Handle, int, const char* const*) \
  X(nvrtcGetProgramLogSize, Handle, std::size_t*) \
  X(nvrtcGetProgramLog, Handle, char*) \
  X(nvrtcGetPTXSize, Handle, std::size_t*) \
  X(nvrtcGetPTX, Handle, char*) \
  X(nvrtcGetCUBINSize, Handle, std::size_t*) \
  X(nvrtcGetCUBIN, Handle, char*)

#define RIDGELINE_NVML_FUNCTIONS(X) \
  X(nvmlInit_v2, void) \
  X(nvmlDeviceGetHandleByPciBusId_v2, const char*, Handle*) \
  X(nvmlDeviceGetHandleByIndex_v2, unsigned, Handle*) \
  X(nvmlDeviceGetClockInfo, Handle, int, unsigned*) \
  X(nvmlDeviceGetTemperature, Handle, int, unsigned*) \
  X(nvmlDeviceGetFieldValues, Handle, int, FieldValue*) \
  X(nvmlDeviceGetTotalEnergyConsumption, Handle, unsigned long long*) \
  X(nvmlDeviceGetCurrentClocksThrottleReasons, Handle, unsigned long long*)

#define RIDGELINE_NVML_CONSTANTS(X) \
  X(clock_sm, NVML_CLOCK_SM, 1) \
  X(clock_memory, NVML_CLOCK_MEM, 2) \
  X(die_temperature, NVML_TEMPERATURE_GPU, 0) \
  X(instant_power, NVML_FI_DEV_POWER_INSTANT, 186) \
  X(unsigned_value, NVML_VALUE_TYPE_UNSIGNED_INT, 1) \
  X(slowed_by_power_cap, nvmlClocksEventReasonSwPowerCap, 0x4) \
  X(slowed_by_hardware, nvmlClocksThrottleReasonHwSlowdown, 0x8) \
  X(slowed_by_warmth, nvmlClocksEventReasonSwThermalSlowdown, 0x20) \
  X(slowed_by_heat, nvmlClocksThrottleReasonHwThermalSlowdown, 0x40) \
  X(slowed_by_power_brake, nvmlClocksThrottleReasonHwPowerBrakeSlowdown, 0x80)
// clang-format on

// For a struct of function pointers, for binding them from `library`, and for the constants.
#define RIDGELINE_DECLARE(name, ...) int (*name)(__VA_ARGS__) = nullptr; // NOLINT(bugprone-macro-parentheses)
#define RIDGELINE_BIND(name, ...) library.bind(name, #name);
#define RIDGELINE_DEFINE(ours, theirs, value) inline constexpr int ours = (value);
