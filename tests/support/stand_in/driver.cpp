// The driver API, as far as Ridgeline uses it. A module is CUDA text that was compiled for the host.
#include "tests/support/cuda_host/cuda_host.h"
#include "tests/support/stand_in/gpu.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <dlfcn.h>
#include <link.h>
#include <map>
#include <thread>

using stand_in::gpu;
using stand_in::setting;

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
struct CUevent_st {
  double time_s = -1;
};

struct CUfunc_st {
  ridgeline::testing::HostModule* module;
  std::string name;
  int dynamic_bytes = 48 << 10;
};

struct CUmod_st {
  ridgeline::testing::HostModule code;
  std::deque<CUfunc_st> functions;
};

namespace {

constexpr int max_shared_bytes = 227 << 10;

template <typename T, typename U>
CUresult give(T* to, U value) {
  *to = value;
  return CUDA_SUCCESS;
}

CUresult state() {
  return gpu().has_context ? gpu().sticky : CUDA_ERROR_INVALID_CONTEXT;
}

void* host(CUdeviceptr address) {
  return std::bit_cast<void*>(address);
}

} // namespace

CUresult cuInit(unsigned /*flags*/) {
  return setting("STAND_IN_INIT").empty() ? CUDA_SUCCESS
                                          : static_cast<CUresult>(std::stoi(setting("STAND_IN_INIT")));
}

CUresult cuDriverGetVersion(int* version) {
  return give(version, setting("STAND_IN_VERSION").empty() ? 13000 : std::stoi(setting("STAND_IN_VERSION")));
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  return give(name, error == CUDA_ERROR_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS" : nullptr);
}

CUresult cuGetErrorString(CUresult error, const char** text) {
  return give(text, error == CUDA_ERROR_ILLEGAL_ADDRESS ? "an illegal address" : nullptr);
}

CUresult cuDeviceGetCount(int* count) {
  return give(count, 1);
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return ordinal == 0 ? give(device, 7) : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char* name, int length, CUdevice /*device*/) {
  std::strncpy(name, "Stand-in GPU", length);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char* id, int length, CUdevice /*device*/) {
  std::strncpy(id, "0000:3B:00.0", length);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  static const std::map<CUdevice_attribute, int> known{
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 64},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, INT32_MAX},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 65535},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 65535},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 1},
      {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 1 << 20},
      {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 4096},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 1 << 20},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 9},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, max_shared_bytes}};
  return device == 7 && known.contains(attribute) ? give(value, known.at(attribute))
                                                  : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice /*device*/) {
  return give(bytes, 1U << 30);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice /*device*/) {
  return give(context, reinterpret_cast<CUcontext>(&gpu()));
}

CUresult cuDevicePrimaryCtxRelease(CUdevice /*device*/) {
  return give(&gpu().has_context, false);
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return give(&gpu().has_context, context != nullptr);
}

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  *stream = reinterpret_cast<CUstream>(&gpu().queue);
  return state();
}

CUresult cuStreamDestroy(CUstream /*stream*/) {
  return gpu().drain();
}

CUresult cuStreamSynchronize(CUstream /*stream*/) {
  return gpu().drain();
}

CUresult cuStreamWaitValue32(CUstream /*stream*/, CUdeviceptr address, cuuint32_t value, unsigned flags) {
  if (!setting("STAND_IN_NO_WAIT").empty() || flags != CU_STREAM_WAIT_VALUE_GEQ) {
    return CUDA_ERROR_NOT_SUPPORTED;
  }
  gpu().is_gate_open = [=] {
    return static_cast<int>(std::atomic_ref(*static_cast<unsigned*>(host(address))) - value) >= 0;
  };
  gpu().queue.emplace_back([] { gpu().is_gate_open = nullptr; });
  return state();
}

CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) {
  *event = new CUevent_st;
  return state();
}

CUresult cuEventDestroy(CUevent event) {
  delete event;
  return state();
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  event->time_s = -1;
  return gpu().enqueue(stream, [=] { event->time_s = gpu().clock_s; });
}

// A driver keeps this name beside the one that newer headers give it.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* time_ms, CUevent start, CUevent end) {
  return start->time_s < 0 || end->time_s < 0
             ? CUDA_ERROR_NOT_READY
             : give(time_ms, static_cast<float>(1e3 * (end->time_s - start->time_s)));
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  if (bytes == 0 || bytes > 1U << 30) {
    return bytes == 0 ? CUDA_ERROR_INVALID_VALUE : CUDA_ERROR_OUT_OF_MEMORY;
  }
  *address = std::bit_cast<CUdeviceptr>(std::aligned_alloc(256, (bytes + 255) / 256 * 256));
  return state();
}

CUresult cuMemFree(CUdeviceptr address) {
  gpu().drain();
  std::free(host(address));
  return state();
}

CUresult cuMemHostAlloc(void** memory, size_t bytes, unsigned /*flags*/) {
  *memory = std::malloc(bytes);
  return state();
}

CUresult cuMemFreeHost(void* memory) {
  return cuMemFree(std::bit_cast<CUdeviceptr>(memory));
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* memory, unsigned /*flags*/) {
  return give(address, std::bit_cast<CUdeviceptr>(memory));
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return gpu().enqueue(stream, [=] { std::memcpy(host(to), from, bytes); });
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return gpu().enqueue(stream, [=] { std::memcpy(to, host(from), bytes); });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return gpu().enqueue(stream, [=] { std::memcpy(host(to), host(from), bytes); });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) {
  return gpu().enqueue(stream, [=] { std::memset(host(to), value, bytes); });
}

// An image is its length and then a shared library.
CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  std::size_t bytes = 0;
  std::memcpy(&bytes, image, sizeof bytes);
  *module =
      new CUmod_st{ridgeline::testing::HostModule({static_cast<const char*>(image) + sizeof bytes, bytes})};
  return state();
}

CUresult cuModuleUnload(CUmodule module) {
  gpu().drain();
  delete module;
  return state();
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return std::ranges::count(module->code.kernels(), name) == 0
             ? CUDA_ERROR_NOT_FOUND
             : give(function, &module->functions.emplace_back(CUfunc_st{&module->code, name}));
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule module, const char* name) {
  void* found = module->code.symbol(name);
  Dl_info info{};
  ElfW(Sym)* symbol = nullptr;
  if (found == nullptr || dladdr1(found, &info, reinterpret_cast<void**>(&symbol), RTLD_DL_SYMENT) == 0 ||
      symbol == nullptr) {
    return CUDA_ERROR_NOT_FOUND;
  }
  *bytes = symbol->st_size;
  return give(address, std::bit_cast<CUdeviceptr>(found));
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction /*function*/) {
  return attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? give(value, 1024) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && value <= max_shared_bytes
             ? give(&function->dynamic_bytes, value)
             : CUDA_ERROR_INVALID_VALUE;
}

// The GPU draws a watt for each thread of a block, so that the fastest config need not be the thriftiest.
CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** parameters, void** extra) {
  const unsigned threads = block_x * block_y * block_z;
  if (threads > 1024 || static_cast<int>(shared_bytes) > function->dynamic_bytes || extra != nullptr) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  std::vector<std::string> values;
  for (const std::size_t size : function->module->parameter_sizes(function->name)) {
    values.emplace_back(static_cast<const char*>(parameters[values.size()]), size);
  }
  const CUresult result = gpu().enqueue(stream, [=]() mutable {
    std::vector<void*> addresses;
    std::ranges::transform(values, std::back_inserter(addresses),
                           [](std::string& value) { return value.data(); });
    gpu().power_w = threads;
    function->module->launch(function->name, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z},
                             shared_bytes, addresses.data());
  });
  if (setting("CUDA_LAUNCH_BLOCKING").empty() && setting("STAND_IN_LAUNCH_WAITS").empty()) {
    return result;
  }
  while (!setting("STAND_IN_LAUNCH_WAITS").empty() && gpu().is_gate_open && !gpu().is_gate_open()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return gpu().drain();
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
