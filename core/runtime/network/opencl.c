/* Runs a network through OpenCL 1.2. */
#include "gpu.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum {
  DEVICE_TYPE_GPU = 1 << 2,
  DEVICE_TYPE = 0x1000,
  DEVICE_NAME = 0x102B,
  MEM_READ_WRITE = 1,
  BUFFER_CREATE_TYPE_REGION = 0x1220,
  MAX_DEVICES = 32,
};

/* clang-format off */
#define FUNCTIONS(X) \
  X(int, clGetPlatformIDs, unsigned, void**, unsigned*) \
  X(int, clGetDeviceIDs, void*, uint64_t, unsigned, void**, unsigned*) \
  X(int, clGetDeviceInfo, void*, unsigned, size_t, void*, size_t*) \
  X(void*, clCreateContext, const void*, unsigned, void* const*, void*, void*, int*) \
  X(void*, clCreateCommandQueue, void*, void*, uint64_t, int*) \
  X(void*, clCreateBuffer, void*, uint64_t, size_t, void*, int*) \
  X(void*, clCreateSubBuffer, void*, uint64_t, unsigned, const void*, int*) \
  X(void*, clCreateProgramWithSource, void*, unsigned, const char* const*, const size_t*, int*) \
  X(void*, clCreateKernel, void*, const char*, int*) \
  X(int, clBuildProgram, void*, unsigned, void* const*, const char*, void*, void*) \
  X(int, clSetKernelArg, void*, unsigned, size_t, const void*) \
  X(int, clEnqueueNDRangeKernel, void*, void*, unsigned, const size_t*, const size_t*, const size_t*, \
    unsigned, const void*, void*) \
  X(int, clEnqueueWriteBuffer, void*, void*, unsigned, size_t, size_t, const void*, unsigned, const void*, \
    void*) \
  X(int, clEnqueueReadBuffer, void*, void*, unsigned, size_t, size_t, void*, unsigned, const void*, void*) \
  X(int, clFinish, void*) \
  X(int, clReleaseContext, void*) \
  X(int, clReleaseCommandQueue, void*) \
  X(int, clReleaseMemObject, void*) \
  X(int, clReleaseProgram, void*) \
  X(int, clReleaseKernel, void*)
/* clang-format on */

typedef struct device {
#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
  FUNCTIONS(DECLARE)
  void* id;
  void* context;
  void* queue;
  rl_owned* owned;
} device;

static void close_device(void* opened) {
  rl_release(((device*)opened)->owned);
  free(opened);
}

static void* choose(const device* self, const rl_network* network) {
  void* platforms[MAX_DEVICES];
  unsigned platform_count = 0;
  void* best = NULL;
  int best_rank = -1;
  int64_t index = 0;
  self->clGetPlatformIDs(MAX_DEVICES, platforms, &platform_count);
  for (unsigned p = 0; p < platform_count && p < MAX_DEVICES; ++p) {
    void* ids[MAX_DEVICES];
    unsigned count = 0;
    self->clGetDeviceIDs(platforms[p], UINT32_MAX, MAX_DEVICES, ids, &count);
    for (unsigned d = 0; d < count && d < MAX_DEVICES; ++d) {
      char model[256] = "";
      uint64_t type = 0;
      self->clGetDeviceInfo(ids[d], DEVICE_NAME, sizeof model, model, NULL);
      self->clGetDeviceInfo(ids[d], DEVICE_TYPE, sizeof type, &type, NULL);
      const int is_gpu = (type & DEVICE_TYPE_GPU) != 0;
      const int rank = 4 * (strstr(model, network->device_model) != NULL) + 2 * is_gpu +
                       (is_gpu && index == network->device_index);
      index += is_gpu;
      if (rank > best_rank) {
        best = ids[d];
        best_rank = rank;
      }
    }
  }
  return best;
}

static void* open_device(const rl_network* network, const char** why) {
  void* library = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
  device* self = calloc(1, sizeof(device));
  int ok = library != NULL && self != NULL;
#define BIND(result, name, ...) ok = ok && (*(void**)& self->name = dlsym(library, #name)) != NULL;
  FUNCTIONS(BIND)
  *why = "there is no OpenCL device";
  if (!ok || (self->id = choose(self, network)) == NULL) {
    free(self);
    return NULL;
  }
  self->context = rl_own(&self->owned, self->clCreateContext(NULL, 1, &self->id, NULL, NULL, NULL),
                         self->clReleaseContext);
  self->queue = rl_own(&self->owned, self->clCreateCommandQueue(self->context, self->id, 0, NULL),
                       self->clReleaseCommandQueue);
  if (self->queue == NULL) {
    close_device(self);
    return NULL;
  }
  return self;
}

static int enter(void* opened) {
  (void)opened;
  return 0;
}

static void* stream(void* opened) {
  return ((device*)opened)->queue;
}

static void* allocate(void* opened, int64_t bytes) {
  device* self = opened;
  return rl_own(&self->owned, self->clCreateBuffer(self->context, MEM_READ_WRITE, (size_t)bytes, NULL, NULL),
                self->clReleaseMemObject);
}

static void* part(void* opened, void* memory, int64_t offset, int64_t bytes) {
  device* self = opened;
  const size_t region[] = {(size_t)offset, (size_t)bytes};
  return rl_own(&self->owned,
                self->clCreateSubBuffer(memory, MEM_READ_WRITE, BUFFER_CREATE_TYPE_REGION, region, NULL),
                self->clReleaseMemObject);
}

static int write_memory(void* opened, void* memory, const void* from, int64_t bytes) {
  const device* self = opened;
  return self->clEnqueueWriteBuffer(self->queue, memory, 1, 0, (size_t)bytes, from, 0, NULL, NULL);
}

static int read_memory(void* opened, void* memory, void* to, int64_t bytes) {
  const device* self = opened;
  return self->clEnqueueReadBuffer(self->queue, memory, 1, 0, (size_t)bytes, to, 0, NULL, NULL);
}

static void* load(void* opened, const rl_module* module) {
  device* self = opened;
  void* program =
      rl_own(&self->owned, self->clCreateProgramWithSource(self->context, 1, &module->code, NULL, NULL),
             self->clReleaseProgram);
  return program != NULL && self->clBuildProgram(program, 1, &self->id, "", NULL, NULL) == 0 ? program : NULL;
}

static void* function(void* opened, void* loaded, const rl_launch* launch) {
  device* self = opened;
  return rl_own(&self->owned, self->clCreateKernel(loaded, launch->function, NULL), self->clReleaseKernel);
}

static int launch_kernel(void* opened, void* kernel, const rl_launch* launch, void** tensors) {
  const device* self = opened;
  const size_t threads = (size_t)launch->threads;
  const size_t all_threads = (size_t)launch->blocks * threads;
  int status = 0;
  for (int64_t i = 0; status == 0 && i < launch->operand_count; ++i) {
    status = self->clSetKernelArg(kernel, (unsigned)i, sizeof(void*), (void*)&tensors[launch->operands[i]]);
  }
  return status != 0 ? status
                     : self->clEnqueueNDRangeKernel(self->queue, kernel, 1, NULL, &all_threads, &threads, 0,
                                                    NULL, NULL);
}

static int wait_for_all(void* opened) {
  const device* self = opened;
  return self->clFinish(self->queue);
}

static void* open_opencl(const rl_network* network, const char** why) {
  static const rl_gpu gpu = {open_device,  close_device, enter, stream,   allocate,      part,
                             write_memory, read_memory,  load,  function, launch_kernel, wait_for_all};
  return rl_gpu_open(&gpu, network, why);
}

const rl_driver rl_opencl_driver = {open_opencl, rl_gpu_run, rl_gpu_close};
