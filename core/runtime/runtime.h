/* What runs a generated CPU kernel: a thread pool and the kernel's working memory. The runner and every
 * exported library compile this same code, so an export runs as it was measured. It needs only libc and
 * pthreads. */
#ifndef RIDGELINE_RUNTIME_H
#define RIDGELINE_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { RL_ABI_VERSION = 2 };
/* What a call gives if it has read an index from a tensor, and that was out of range. It is no GPU driver's
 * code. */
enum { RL_BAD_INDEX = 1000 };
/* What an export for a range of sizes gives for a size outside it. */
enum { RL_BAD_SIZE = 1001 };

/* A kernel's object code defines one of these, named `ridgeline_kernel`. Libraries store that code, so fields
 * are only ever added at the end, with a new version.
 *
 * A kernel is a list of steps, run in order. Each step is a number of parts that may run at the same time.
 * The first `setup_steps` run once, and copy or pack the constant inputs into `shared`; no other step reads
 * those. */
typedef struct rl_kernel {
  int32_t threads;
  int32_t version;
  int64_t shared_bytes;  /* Memory for all threads, zeroed at first. */
  int64_t scratch_bytes; /* Memory for each thread. */
  int64_t setup_steps;
  int64_t steps; /* The setup steps included. */
  const int64_t* parts;
  /* `arguments` holds the task's inputs in order, constant ones included, and then its outputs. */
  void (*run_part)(int64_t step, int64_t part, void* const* arguments, void* shared, void* scratch);
  /* From version 1: a byte of `shared` that is 1 after a call with an index out of range, or -1 for none. */
  int64_t status_offset;
  /* From version 2: if not 0, only the setup steps touch `shared` past so many bytes. */
  int64_t call_bytes;
} rl_kernel;

/* A generated kernel whose `shared_bytes` are this much over a multiple of 64 keeps only the first
 * `parts[steps]` of them between calls. It finds the others as many bytes further on as the last int64_t of
 * the kept ones says. So kernels that run in turn can share those, and keep them in the cache. */
enum { RL_MOVABLE = 8 };

typedef struct rl_pool rl_pool;
typedef struct rl_instance rl_instance;

/* `threads` counts the caller. NULL if they cannot be started. */
rl_pool* rl_pool_create(int64_t threads);
/* Idle threads spin for a moment before they sleep. This sends them to sleep now. */
void rl_pool_rest(rl_pool* pool);
void rl_pool_destroy(rl_pool* pool);

/* Runs the setup steps, which read only the constant entries of `arguments`. NULL if memory is short or the
 * kernel's version is newer. The pool must have at least the kernel's threads, and outlive the instance. */
rl_instance* rl_create(const rl_kernel* kernel, rl_pool* pool, void* const* arguments);
/* The same in the caller's memory, which outlives the instance. `shared` is zeroed and aligned to 64 bytes.
 * `scratch` has rl_scratch_bytes and is aligned to a page, and kernels that run in turn may share it. */
rl_instance* rl_create_in(const rl_kernel* kernel, rl_pool* pool, void* const* arguments, void* shared,
                          void* scratch);
int64_t rl_scratch_bytes(const rl_kernel* kernel);
/* Runs the setup steps again, for other constants. */
void rl_set_up(rl_instance* instance, void* const* arguments);
/* The constant entries of `arguments` are ignored. One caller at a time for each pool. Gives 0 or
 * RL_BAD_INDEX. */
int rl_run(rl_instance* instance, void* const* arguments);
/* The instance's working memory, for flushing it from the caches. */
const void* rl_memory(const rl_instance* instance, int64_t* bytes);
void rl_destroy(rl_instance* instance);

/* Zeroed memory, in huge pages where that pays. `start` is NULL if it is short. */
typedef struct rl_block {
  char* start;
  char* mapping;
  size_t mapping_bytes;
} rl_block;

rl_block rl_block_create(size_t bytes);
void rl_block_destroy(rl_block block);

int64_t rl_now_ns(void);

#ifdef __cplusplus
}
#endif
#endif
