/* What runs a whole network: a list of steps over one arena. Ridgeline's worker and an exported library fill
 * in the same tables and compile this same code, so an export runs as it was measured. */
#ifndef RIDGELINE_NETWORK_H
#define RIDGELINE_NETWORK_H

#include "runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { RL_ARENA = -1, RL_WEIGHTS = -2 };

/* Where a tensor lies. */
typedef struct rl_place {
  int64_t home; /* RL_ARENA, RL_WEIGHTS, or its position among the caller's inputs and outputs. */
  int64_t offset;
  int64_t bytes;
} rl_place;

typedef struct rl_launch {
  const char* function;
  int64_t blocks;
  int64_t threads;
  int64_t shared_bytes;
  int64_t operand_count;
  const int64_t* operands; /* Positions among the step's places. */
} rl_launch;

/* A GPU's kernel. */
typedef struct rl_module {
  const char* code; /* OpenCL C, or a CUBIN. */
  int64_t launch_count;
  const rl_launch* launches;
  int64_t status; /* The place whose first byte is 1 after an index out of range, or -1. */
} rl_module;

enum { RL_NO_ACTIVATION, RL_RELU, RL_RELU6, RL_GELU, RL_SIGMOID, RL_TANH };

/* An f32 convolution or matrix product, as a vendor library is told of it. Its tensors are X, W, the bias and
 * the residual if it has them, and the output. A product has `batch` matrices X[n, ic] and W[ic, oc]. */
typedef struct rl_product {
  int64_t is_convolution;
  int64_t batch, n, ic, oc;
  int64_t h, w, oh, ow, kh, kw, groups;
  int64_t stride[2], dilation[2], pad[4]; /* Top, left, bottom, right. */
  int64_t channels_last;
  int64_t block;        /* Of channels, which is innermost; 1 for none. */
  int64_t w_transposed; /* A product's W is [oc, ic]. */
  int64_t w_constant;
  int64_t has_bias, has_residual, activation;
} rl_product;

/* All that a vendor library needs to take layers. On a GPU the tensors are the device's addresses. */
typedef struct rl_vendor {
  /* Reads only the constant tensors. NULL if the library is absent or cannot do this layer. */
  void* (*create)(const rl_product* product, void* const* tensors, int64_t threads, void* stream);
  int (*run)(void* layer, void* const* tensors); /* 0 on success. */
  void (*destroy)(void* layer);
} rl_vendor;

extern const rl_vendor rl_onednn;
extern const rl_vendor rl_cudnn;
extern const rl_vendor rl_cublas;

enum { RL_KERNEL, RL_CONCAT, RL_VENDOR };

typedef struct rl_step {
  const char* name;
  int64_t kind; /* On a GPU, RL_KERNEL or RL_VENDOR. */
  const rl_kernel* kernel;
  const rl_module* module;
  const rl_vendor* vendor;
  const int64_t* numbers; /* An rl_product, or what moves.h describes. */
  int64_t place_count;
  const rl_place* places; /* Its inputs, its output, and a module's scratch buffers. */
} rl_step;

/* The steps for one batch size. */
typedef struct rl_plan {
  int64_t batch;
  int64_t step_count;
  const rl_step* steps;
} rl_plan;

typedef struct rl_network rl_network;

/* A kind of device. */
typedef struct rl_driver {
  void* (*open)(const rl_network* network, const char** why); /* `why` is set if it gives NULL. */
  int (*run)(void* session, int64_t plan, void* const* arguments, int64_t* step_ns);
  void (*close)(void* session);
} rl_driver;

extern const rl_driver rl_cpu_driver;
extern const rl_driver rl_cuda_driver;
extern const rl_driver rl_opencl_driver;

struct rl_network {
  const rl_driver* driver;
  int64_t threads;
  const char* device_model; /* A GPU with this name is preferred, and among those, */
  int64_t device_index;     /* the one with this number. */
  const char* weights;
  int64_t weights_bytes;
  int64_t arena_bytes;
  int64_t input_count;
  int64_t argument_count;      /* The inputs, and then the outputs. */
  const int64_t* fixed_bytes;  /* For each argument: its size, or 0 if that grows with the batch; */
  const int64_t* sample_bytes; /* then its size for each sample. */
  int64_t plan_count;
  const rl_plan* plans; /* By ascending batch size. */
};

typedef struct rl_session rl_session;

/* NULL on failure, with the cause in `why`. The network must outlive it. */
rl_session* rl_session_create(const rl_network* network, const char** why);
/* Any batch size from 1 up, in pieces of the plans' sizes. Gives 0 on success, or RL_BAD_INDEX or a driver's
 * code. */
int rl_session_run(rl_session* session, int64_t batch, void* const* arguments);
/* Runs one plan, and gives each step's time. On a GPU it waits for each step. */
int rl_session_time(rl_session* session, int64_t plan, void* const* arguments, int64_t* step_ns);
void rl_session_destroy(rl_session* session);

int64_t rl_argument_bytes(const rl_network* network, int64_t argument, int64_t batch);
/* Once the weights are packed, this takes the originals out of resident memory. They stay readable. */
void rl_release_weights(const rl_network* network, int64_t offset, int64_t bytes);

#ifdef __cplusplus
}
#endif
#endif
