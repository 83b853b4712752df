#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(*-reserved-identifier): asks libc for syscall and sched_getcpu. */
#endif
#include "runtime.h"

#include "ranges.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
  LINE_BYTES = 64,
  PAGE_BYTES = 4096,
  TITLE_BYTES = 64,
  HUGE_PAGE_BYTES = 2 << 20,
  /* Waking a thread costs tens of microseconds, as much as a small kernel, so idle ones spin this long first.
   */
  SPIN_NS = 1000000,
};

typedef struct rl_thread {
  /* The last round whose share for this thread somebody has claimed. */
  _Alignas(LINE_BYTES) atomic_uint claimed;
  rl_pool* pool;
  int64_t index;
  pthread_t handle;
} rl_thread;

struct rl_pool {
  /* A round is one step. The caller writes this line, and the others read it. */
  _Alignas(LINE_BYTES) atomic_uint round;
  atomic_int resting;
  atomic_int closing;
  atomic_int caller_cpu;
  const rl_instance* instance;
  void* const* arguments;
  int64_t step;

  _Alignas(LINE_BYTES) atomic_llong next_part;
  _Alignas(LINE_BYTES) atomic_llong shares_done;
  _Alignas(LINE_BYTES) atomic_int sleepers;
  int64_t thread_count;
  rl_thread* threads; /* Entry 0 stands for the caller. */
  pid_t process;      /* That has the threads. A forked child has none. */
};

struct rl_instance {
  const rl_kernel* kernel;
  rl_pool* pool;
  rl_block own; /* Empty where the memory is the caller's. */
  char* shared;
  char* scratch;
  size_t scratch_stride;
  char (*titles)[TITLE_BYTES]; /* Of each step's NVTX ranges. NULL with no profiler. */
};

static size_t round_up(size_t value, size_t unit) {
  return (value + unit - 1) / unit * unit;
}

int64_t rl_now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

/* One turn of a busy wait. It yields now and then, in case the awaited thread needs this very core. */
static void relax(unsigned turn) {
  if (turn % 512 == 511) {
    sched_yield();
  }
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

/* Thread i's share is part i, which keeps its data in the same cache from call to call, and then whatever
 * parts are left. The caller takes over any share whose thread has not shown up. After a fork that is
 * every share, and the round that the fork cut short may never have been claimed. */
static int claim(rl_thread* thread, unsigned round) {
  unsigned before = atomic_load_explicit(&thread->claimed, memory_order_relaxed);
  return (int)(round - before) > 0 && atomic_compare_exchange_strong(&thread->claimed, &before, round);
}

static void run_part(const rl_instance* instance, int64_t step, int64_t part, void* const* arguments,
                     char* scratch) {
  if (instance->titles != NULL) {
    rl_range_push(instance->titles[step]);
  }
  instance->kernel->run_part(step, part, arguments, instance->shared, scratch);
  if (instance->titles != NULL) {
    rl_range_pop();
  }
}

static void run_share(rl_pool* pool, int64_t share) {
  const rl_instance* instance = pool->instance;
  const rl_kernel* kernel = instance->kernel;
  if (share >= kernel->threads) {
    return;
  }
  const int64_t parts = kernel->parts[pool->step];
  char* scratch = instance->scratch + (size_t)share * instance->scratch_stride;
  for (int64_t part = share; part < parts;) {
    run_part(instance, pool->step, part, pool->arguments, scratch);
    part = parts > kernel->threads ? atomic_fetch_add(&pool->next_part, 1) : parts;
  }
}

/* Linux may wake a thread on its waker's core and leave it there for many milliseconds while another core
 * idles. Narrowing the affinity for an instant moves it, and pins nothing. */
static void leave_cpu(int cpu) {
  cpu_set_t allowed;
  if (cpu < 0 || cpu >= CPU_SETSIZE || sched_getcpu() != cpu ||
      sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
    return;
  }
  cpu_set_t others = allowed;
  CPU_CLR(cpu, &others);
  if (CPU_COUNT(&others) > 0 && sched_setaffinity(0, sizeof others, &others) == 0) {
    sched_setaffinity(0, sizeof allowed, &allowed);
  }
}

static unsigned await_round(rl_pool* pool, unsigned seen) {
  const int64_t start_ns = rl_now_ns();
  for (unsigned turn = 0;; ++turn) {
    const unsigned round = atomic_load_explicit(&pool->round, memory_order_acquire);
    if (round != seen) {
      return round;
    }
    relax(turn);
    if (turn % 64 == 63 && (atomic_load(&pool->resting) || rl_now_ns() - start_ns > SPIN_NS)) {
      atomic_fetch_add(&pool->sleepers, 1);
      syscall(SYS_futex, &pool->round, FUTEX_WAIT_PRIVATE, seen, NULL, NULL, 0);
      atomic_fetch_sub(&pool->sleepers, 1);
    }
  }
}

static void* thread_main(void* argument) {
  rl_thread* self = argument;
  rl_pool* pool = self->pool;
  for (unsigned round = 0;;) {
    round = await_round(pool, round);
    if (atomic_load(&pool->closing)) {
      return NULL;
    }
    leave_cpu(atomic_load_explicit(&pool->caller_cpu, memory_order_relaxed));
    if (claim(self, round)) {
      run_share(pool, self->index);
      atomic_fetch_add(&pool->shares_done, 1);
    }
  }
}

static unsigned start_round(rl_pool* pool) {
  const unsigned round = atomic_fetch_add(&pool->round, 1) + 1;
  if (atomic_load(&pool->sleepers) > 0) {
    syscall(SYS_futex, &pool->round, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
  }
  return round;
}

static void run_step(const rl_instance* instance, int64_t step, void* const* arguments) {
  const rl_kernel* kernel = instance->kernel;
  if (kernel->threads == 1 || kernel->parts[step] == 1) {
    for (int64_t part = 0; part < kernel->parts[step]; ++part) {
      run_part(instance, step, part, arguments, instance->scratch);
    }
    return;
  }
  rl_pool* pool = instance->pool;
  pool->instance = instance;
  pool->arguments = arguments;
  pool->step = step;
  atomic_store_explicit(&pool->resting, 0, memory_order_relaxed);
  atomic_store_explicit(&pool->caller_cpu, sched_getcpu(), memory_order_relaxed);
  atomic_store_explicit(&pool->next_part, kernel->threads, memory_order_relaxed);
  atomic_store_explicit(&pool->shares_done, 0, memory_order_relaxed);
  const unsigned round = start_round(pool);

  run_share(pool, 0);
  int64_t awaited = pool->thread_count - 1;
  for (int64_t i = 1; i < pool->thread_count && atomic_load(&pool->shares_done) < awaited; ++i) {
    if (claim(&pool->threads[i], round)) {
      run_share(pool, i);
      --awaited;
    }
  }
  for (unsigned turn = 0; atomic_load(&pool->shares_done) < awaited; ++turn) {
    relax(turn);
  }
}

rl_pool* rl_pool_create(int64_t threads) {
  rl_pool* pool = aligned_alloc(LINE_BYTES, sizeof(rl_pool));
  rl_thread* table = aligned_alloc(LINE_BYTES, (size_t)threads * sizeof(rl_thread));
  if (pool == NULL || table == NULL) {
    free(pool);
    free(table);
    return NULL;
  }
  memset(pool, 0, sizeof(rl_pool));
  memset(table, 0, (size_t)threads * sizeof(rl_thread));
  pool->threads = table;
  pool->process = getpid();
  atomic_store(&pool->resting, 1);
  for (pool->thread_count = 1; pool->thread_count < threads; ++pool->thread_count) {
    rl_thread* thread = &table[pool->thread_count];
    thread->pool = pool;
    thread->index = pool->thread_count;
    if (pthread_create(&thread->handle, NULL, thread_main, thread) != 0) {
      rl_pool_destroy(pool);
      return NULL;
    }
  }
  return pool;
}

void rl_pool_rest(rl_pool* pool) {
  atomic_store(&pool->resting, 1);
}

void rl_pool_destroy(rl_pool* pool) {
  if (pool == NULL) {
    return;
  }
  atomic_store(&pool->closing, 1);
  start_round(pool);
  for (int64_t i = 1; i < pool->thread_count && pool->process == getpid(); ++i) {
    pthread_join(pool->threads[i].handle, NULL);
  }
  free(pool->threads);
  free(pool);
}

static void title_steps(rl_instance* instance) {
  const rl_kernel* kernel = instance->kernel;
  instance->titles = rl_ranges_attach() ? calloc((size_t)kernel->steps, TITLE_BYTES) : NULL;
  for (int64_t step = 0; instance->titles != NULL && step < kernel->steps; ++step) {
    const int is_setup = step < kernel->setup_steps;
    snprintf(instance->titles[step], TITLE_BYTES, "Part of %s %d", is_setup ? "set-up step" : "step",
             (int)(is_setup ? step : step - kernel->setup_steps) + 1);
  }
}

rl_block rl_block_create(size_t bytes) {
  /* In a huge page a packed block is contiguous in physical memory, so it spreads evenly over the L2's sets.
   */
  const size_t unit = bytes > 64 << 10 ? HUGE_PAGE_BYTES : PAGE_BYTES;
  rl_block block = {.mapping_bytes = round_up(bytes, unit) + unit};
  block.mapping = mmap(NULL, block.mapping_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block.mapping == MAP_FAILED) {
    return (rl_block){0};
  }
  const uintptr_t address = (uintptr_t)block.mapping;
  block.start = block.mapping + (round_up(address, unit) - address);
  if (unit == HUGE_PAGE_BYTES) {
    madvise(block.start, round_up(bytes, unit), MADV_HUGEPAGE);
  }
  /* Take the page faults now rather than in the first call. */
  for (size_t offset = 0; offset < bytes; offset += PAGE_BYTES) {
    ((volatile char*)block.start)[offset] = 0;
  }
  return block;
}

void rl_block_destroy(rl_block block) {
  if (block.start != NULL) {
    munmap(block.mapping, block.mapping_bytes);
  }
}

int64_t rl_scratch_bytes(const rl_kernel* kernel) {
  return (int64_t)round_up((size_t)kernel->scratch_bytes, PAGE_BYTES) * kernel->threads;
}

rl_instance* rl_create_in(const rl_kernel* kernel, rl_pool* pool, void* const* arguments, void* shared,
                          void* scratch) {
  rl_instance* instance = kernel->version <= RL_ABI_VERSION ? calloc(1, sizeof(rl_instance)) : NULL;
  if (instance == NULL) {
    return NULL;
  }
  instance->kernel = kernel;
  instance->pool = pool;
  instance->shared = shared;
  instance->scratch = scratch;
  instance->scratch_stride = (size_t)(rl_scratch_bytes(kernel) / kernel->threads);
  title_steps(instance);
  rl_set_up(instance, arguments);
  return instance;
}

void rl_set_up(rl_instance* instance, void* const* arguments) {
  for (int64_t step = 0; step < instance->kernel->setup_steps; ++step) {
    run_step(instance, step, arguments);
  }
}

rl_instance* rl_create(const rl_kernel* kernel, rl_pool* pool, void* const* arguments) {
  const size_t shared_bytes = round_up((size_t)kernel->shared_bytes, PAGE_BYTES);
  const rl_block own = rl_block_create(shared_bytes + (size_t)rl_scratch_bytes(kernel));
  rl_instance* instance =
      own.start != NULL ? rl_create_in(kernel, pool, arguments, own.start, own.start + shared_bytes) : NULL;
  if (instance == NULL) {
    rl_block_destroy(own);
    return NULL;
  }
  instance->own = own;
  if (kernel->version >= 2 && kernel->call_bytes > 0) {
    const size_t first = round_up((size_t)kernel->call_bytes, HUGE_PAGE_BYTES);
    const size_t end = shared_bytes / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
    if (first < end) {
      madvise(own.start + first, end - first, MADV_DONTNEED);
    }
  }
  return instance;
}

int rl_run(rl_instance* instance, void* const* arguments) {
  const rl_kernel* kernel = instance->kernel;
  for (int64_t step = kernel->setup_steps; step < kernel->steps; ++step) {
    run_step(instance, step, arguments);
  }
  return kernel->version >= 1 && kernel->status_offset >= 0 && instance->shared[kernel->status_offset]
             ? RL_BAD_INDEX
             : 0;
}

const void* rl_memory(const rl_instance* instance, int64_t* bytes) {
  *bytes =
      instance->scratch - instance->shared + (int64_t)instance->scratch_stride * instance->kernel->threads;
  return instance->shared;
}

void rl_destroy(rl_instance* instance) {
  if (instance != NULL) {
    rl_block_destroy(instance->own);
    free(instance->titles);
    free(instance);
  }
}
