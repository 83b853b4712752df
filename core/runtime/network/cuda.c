/* Runs a network through the CUDA driver, in a GPU's primary context. A device's address passes as a
 * pointer. */
#include "gpu.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { STREAM_NON_BLOCKING = 1, FUNCTION_MAX_DYNAMIC_SHARED = 8, MAX_OPERANDS = 512 };

/* clang-format off */
#define FUNCTIONS(X) \
  X(cuInit, unsigned) \
  X(cuDeviceGetCount, int*) \
  X(cuDeviceGet, int*, int) \
  X(cuDeviceGetName, char*, int, int) \
  X(cuDevicePrimaryCtxRetain, void**, int) \
  X(cuDevicePrimaryCtxRelease_v2, int) \
  X(cuCtxSetCurrent, void*) \
  X(cuStreamCreate, void**, unsigned) \
  X(cuStreamDestroy_v2, void*) \
  X(cuStreamSynchronize, void*) \
  X(cuMemAlloc_v2, void**, size_t) \
  X(cuMemFree_v2, void*) \
  X(cuMemcpyHtoDAsync_v2, void*, const void*, size_t, void*) \
  X(cuMemcpyDtoHAsync_v2, void*, void*, size_t, void*) \
  X(cuModuleLoadData, void**, const void*) \
  X(cuModuleUnload, void*) \
  X(cuModuleGetFunction, void**, void*, const char*) \
  X(cuFuncSetAttribute, void*, int, int) \
  X(cuLaunchKernel, void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*, \
    void**, void**)
/* clang-format on */

typedef struct device {
#define DECLARE(name, ...) int (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
  FUNCTIONS(DECLARE)
  int id;
  void* context;
  void* stream;
  rl_owned* owned;
} device;

static void close_device(void* opened) {
  device* self = opened;
  rl_release(self->owned);
  self->cuDevicePrimaryCtxRelease_v2(self->id);
  free(self);
}

static int choose(device* self, const rl_network* network) {
  int count = 0;
  int best_rank = -1;
  self->cuDeviceGetCount(&count);
  for (int index = 0; index < count; ++index) {
    int id = 0;
    char model[256] = "";
    if (self->cuDeviceGet(&id, index) == 0 && self->cuDeviceGetName(model, sizeof model, id) == 0) {
      const int rank = 2 * (strstr(model, network->device_model) != NULL) + (index == network->device_index);
      self->id = rank > best_rank ? id : self->id;
      best_rank = rank > best_rank ? rank : best_rank;
    }
  }
  return best_rank >= 0;
}

static int enter(void* opened) {
  const device* self = opened;
  return self->cuCtxSetCurrent(self->context);
}

static void* open_device(const rl_network* network, const char** why) {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  device* self = calloc(1, sizeof(device));
  int ok = library != NULL && self != NULL;
#define BIND(name, ...) ok = ok && (*(void**)& self->name = dlsym(library, #name)) != NULL;
  FUNCTIONS(BIND)
  *why = "there is no CUDA device";
  if (!ok || self->cuInit(0) != 0 || !choose(self, network) ||
      self->cuDevicePrimaryCtxRetain(&self->context, self->id) != 0) {
    free(self);
    return NULL;
  }
  if (enter(self) != 0 || self->cuStreamCreate(&self->stream, STREAM_NON_BLOCKING) != 0 ||
      rl_own(&self->owned, self->stream, self->cuStreamDestroy_v2) == NULL) {
    close_device(self);
    return NULL;
  }
  return self;
}

static void* stream(void* opened) {
  return ((device*)opened)->stream;
}

static void* allocate(void* opened, int64_t bytes) {
  device* self = opened;
  void* memory = NULL;
  return self->cuMemAlloc_v2(&memory, (size_t)bytes) == 0 ? rl_own(&self->owned, memory, self->cuMemFree_v2)
                                                          : NULL;
}

static void* part(void* opened, void* memory, int64_t offset, int64_t bytes) {
  (void)opened;
  (void)bytes;
  return (char*)memory + offset;
}

static int wait_for_all(void* opened) {
  const device* self = opened;
  return self->cuStreamSynchronize(self->stream);
}

static int write_memory(void* opened, void* memory, const void* from, int64_t bytes) {
  const device* self = opened;
  const int status = self->cuMemcpyHtoDAsync_v2(memory, from, (size_t)bytes, self->stream);
  return status != 0 ? status : wait_for_all(opened);
}

static int read_memory(void* opened, void* memory, void* to, int64_t bytes) {
  const device* self = opened;
  const int status = self->cuMemcpyDtoHAsync_v2(to, memory, (size_t)bytes, self->stream);
  return status != 0 ? status : wait_for_all(opened);
}

static void* load(void* opened, const rl_module* module) {
  device* self = opened;
  void* loaded = NULL;
  return self->cuModuleLoadData(&loaded, module->code) == 0
             ? rl_own(&self->owned, loaded, self->cuModuleUnload)
             : NULL;
}

static void* function(void* opened, void* loaded, const rl_launch* launch) {
  const device* self = opened;
  void* found = NULL;
  const int ok = launch->operand_count <= MAX_OPERANDS &&
                 self->cuModuleGetFunction(&found, loaded, launch->function) == 0 &&
                 (launch->shared_bytes == 0 || self->cuFuncSetAttribute(found, FUNCTION_MAX_DYNAMIC_SHARED,
                                                                        (int)launch->shared_bytes) == 0);
  return ok ? found : NULL;
}

static int launch_kernel(void* opened, void* kernel, const rl_launch* launch, void** tensors) {
  const device* self = opened;
  void* parameters[MAX_OPERANDS];
  for (int64_t i = 0; i < launch->operand_count; ++i) {
    parameters[i] = (void*)&tensors[launch->operands[i]];
  }
  return self->cuLaunchKernel(kernel, (unsigned)launch->blocks, 1, 1, (unsigned)launch->threads, 1, 1,
                              (unsigned)launch->shared_bytes, self->stream, parameters, NULL);
}

static void* open_cuda(const rl_network* network, const char** why) {
  static const rl_gpu gpu = {open_device,  close_device, enter, stream,   allocate,      part,
                             write_memory, read_memory,  load,  function, launch_kernel, wait_for_all};
  return rl_gpu_open(&gpu, network, why);
}

const rl_driver rl_cuda_driver = {open_cuda, rl_gpu_run, rl_gpu_close};
