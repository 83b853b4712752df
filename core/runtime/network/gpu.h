/* What CUDA and OpenCL each supply for a network to run on them. Both load their driver at run time, so an
 * export builds and links with neither. */
#ifndef RIDGELINE_NETWORK_GPU_H
#define RIDGELINE_NETWORK_GPU_H

#include "network.h"

/* Offsets in a GPU's memory are multiples of this. */
enum { RL_GPU_ALIGNMENT = 512 };

/* What gives a pointer gives NULL on failure, and what gives an int gives 0 on success. All that is made
 * belongs to the device, and goes when that is closed. */
typedef struct rl_gpu {
  void* (*open)(const rl_network* network, const char** why);
  void (*close)(void* device);
  int (*enter)(void* device); /* Before any other call on a thread. */
  void* (*stream)(void* device);
  void* (*allocate)(void* device, int64_t bytes);
  void* (*part)(void* device, void* memory, int64_t offset, int64_t bytes);
  int (*write)(void* device, void* memory, const void* from, int64_t bytes);
  int (*read)(void* device, void* memory, void* to, int64_t bytes);
  void* (*load)(void* device, const rl_module* module);
  void* (*function)(void* device, void* loaded, const rl_launch* launch);
  int (*launch)(void* device, void* function, const rl_launch* launch, void** tensors);
  int (*wait)(void* device);
} rl_gpu;

/* Handles to release in reverse order. */
typedef struct rl_owned {
  struct rl_owned* before;
  void* handle;
  int (*release)(void*);
} rl_owned;

/* Gives the handle, or NULL if it is NULL or cannot be kept. */
void* rl_own(rl_owned** list, void* handle, int (*release)(void*));
void rl_release(rl_owned* list);

void* rl_gpu_open(const rl_gpu* gpu, const rl_network* network, const char** why);
int rl_gpu_run(void* opened, int64_t plan, void* const* arguments, int64_t* step_ns);
void rl_gpu_close(void* opened);

#endif
