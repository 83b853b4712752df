/* Runs a network on the CPU. All layers share one pool of threads, one arena, and what their kernels
 * need only during a call. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(*-reserved-identifier): asks libc for madvise. */
#endif
#include "moves.h"
#include "network.h"
#include "ranges.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { LINE_BYTES = 64, PAGE_BYTES = 4096, PARALLEL_MOVE_BYTES = 64 << 10 };

typedef struct layer {
  const rl_step* step;
  void** tensors;
  rl_instance* instance;
  void* vendor_layer;
  rl_move move;
  rl_kernel mover;
} layer;

typedef struct session {
  const rl_network* network;
  rl_pool* pool;
  rl_block memory; /* The arena, the scratch memory, and then each kernel's own. */
  rl_block transient;
  int64_t layer_count;
  layer* layers; /* Of every plan. */
} session;

static int64_t round_up(int64_t value, int64_t unit) {
  return (value + unit - 1) / unit * unit;
}

static void close_cpu(void* opened) {
  session* self = opened;
  for (int64_t i = 0; self->layers != NULL && i < self->layer_count; ++i) {
    rl_destroy(self->layers[i].instance);
    if (self->layers[i].vendor_layer != NULL) {
      self->layers[i].step->vendor->destroy(self->layers[i].vendor_layer);
    }
    free((void*)self->layers[i].tensors);
  }
  free(self->layers);
  rl_block_destroy(self->memory);
  rl_block_destroy(self->transient);
  rl_pool_destroy(self->pool);
  free(self);
}

static int is_movable(const rl_step* step) {
  return step->kind == RL_KERNEL && step->kernel->shared_bytes % LINE_BYTES == RL_MOVABLE;
}

static int64_t own_bytes(const rl_step* step) {
  return is_movable(step)          ? step->kernel->parts[step->kernel->steps]
         : step->kind == RL_KERNEL ? round_up(step->kernel->shared_bytes, LINE_BYTES)
                                   : 0;
}

static int64_t larger(int64_t a, int64_t b) {
  return a > b ? a : b;
}

static int prepare(session* self, layer* one, char* shared, char* scratch) {
  const rl_step* step = one->step;
  const rl_network* network = self->network;
  one->tensors = (void**)calloc((size_t)step->place_count, sizeof(void*));
  for (int64_t i = 0; one->tensors != NULL && i < step->place_count; ++i) {
    const rl_place* place = &step->places[i];
    one->tensors[i] = place->home == RL_ARENA     ? self->memory.start + place->offset
                      : place->home == RL_WEIGHTS ? (void*)(network->weights + place->offset)
                                                  : NULL;
  }
  if (one->tensors == NULL) {
    return 0;
  }
  if (step->kind == RL_VENDOR) {
    rl_pool_rest(self->pool);
    one->vendor_layer =
        step->vendor->create((const rl_product*)step->numbers, one->tensors, network->threads, NULL);
  } else if (step->kind == RL_KERNEL) {
    if (is_movable(step)) {
      int64_t* kept_end = (int64_t*)(shared + own_bytes(step));
      kept_end[-1] = (intptr_t)self->transient.start - (intptr_t)kept_end;
    }
    one->instance = rl_create_in(step->kernel, self->pool, one->tensors, shared, scratch);
  } else {
    const int is_large = step->places[step->place_count - 1].bytes >= PARALLEL_MOVE_BYTES;
    one->move = (rl_move){is_large ? network->threads : 1, step->numbers};
    one->mover = (rl_kernel){
        .threads = (int32_t)one->move.parts, .steps = 1, .parts = &one->move.parts, .run_part = rl_concat};
    one->instance = rl_create_in(&one->mover, self->pool, one->tensors, &one->move, scratch);
  }
  return one->instance != NULL || one->vendor_layer != NULL;
}

static void* open_cpu(const rl_network* network, const char** why) {
  session* self = calloc(1, sizeof(session));
  if (self == NULL) {
    return NULL;
  }
  self->network = network;
  int64_t room = 1;
  for (int64_t plan = 0; plan < network->plan_count; ++plan) {
    room += network->plans[plan].step_count;
  }
  self->layers = calloc((size_t)room, sizeof(layer));
  int64_t scratch_bytes = 0;
  int64_t shared_bytes = 0;
  int64_t transient_bytes = 0;
  for (int64_t plan = 0; self->layers != NULL && plan < network->plan_count; ++plan) {
    for (int64_t i = 0; i < network->plans[plan].step_count; ++i) {
      const rl_step* step = self->layers[self->layer_count++].step = &network->plans[plan].steps[i];
      if (step->kind == RL_KERNEL) {
        scratch_bytes = larger(scratch_bytes, rl_scratch_bytes(step->kernel));
        transient_bytes = larger(transient_bytes, step->kernel->shared_bytes - own_bytes(step));
      }
      shared_bytes += own_bytes(step);
    }
  }
  const int64_t arena_bytes = round_up(network->arena_bytes, PAGE_BYTES);
  self->pool = rl_pool_create(network->threads);
  self->memory = rl_block_create((size_t)(arena_bytes + scratch_bytes + shared_bytes));
  self->transient = rl_block_create((size_t)transient_bytes);
  int ok = self->layers != NULL && self->pool != NULL && self->memory.start != NULL &&
           self->transient.start != NULL;
  int64_t offset = arena_bytes + scratch_bytes;
  for (int64_t i = 0; ok && i < self->layer_count; ++i) {
    const rl_step* step = self->layers[i].step;
    ok = prepare(self, &self->layers[i], self->memory.start + offset, self->memory.start + arena_bytes);
    *why = !ok && step->kind == RL_VENDOR ? "the vendor library cannot run one of its layers" : *why;
    offset += own_bytes(step);
    /* At once, or the weights would all be in memory twice by the last layer. */
    for (const rl_place* place = step->places; place < step->places + step->place_count; ++place) {
      if (place->home == RL_WEIGHTS) {
        rl_release_weights(network, place->offset, place->bytes);
      }
    }
  }
  if (!ok) {
    close_cpu(self);
    return NULL;
  }
  /* Packing weights needs far more of it than a call does. */
  madvise(self->transient.mapping, self->transient.mapping_bytes, MADV_DONTNEED);
  rl_release_weights(network, 0, network->weights_bytes);
  return self;
}

static int run_cpu(void* opened, int64_t plan, void* const* arguments, int64_t* step_ns) {
  session* self = opened;
  layer* layers = self->layers;
  for (int64_t before = 0; before < plan; ++before) {
    layers += self->network->plans[before].step_count;
  }
  int status = 0;
  int bad_index = 0; /* Such an index reads zeros, so the run goes on. */
  for (int64_t i = 0; status == 0 && i < self->network->plans[plan].step_count; ++i) {
    const rl_step* step = layers[i].step;
    for (int64_t j = 0; j < step->place_count; ++j) {
      if (step->places[j].home >= 0) {
        layers[i].tensors[j] = (char*)arguments[step->places[j].home] + step->places[j].offset;
      }
    }
    const int64_t start_ns = step_ns != NULL ? rl_now_ns() : 0;
    rl_range_push(step->name);
    if (step->kind == RL_VENDOR) {
      rl_pool_rest(self->pool);
      status = step->vendor->run(layers[i].vendor_layer, layers[i].tensors);
    } else {
      bad_index |= rl_run(layers[i].instance, layers[i].tensors);
    }
    rl_range_pop();
    if (step_ns != NULL) {
      step_ns[i] = rl_now_ns() - start_ns;
    }
  }
  return status != 0 ? status : bad_index;
}

const rl_driver rl_cpu_driver = {open_cpu, run_cpu, close_cpu};
