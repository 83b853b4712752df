#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(*-reserved-identifier): asks libc for madvise. */
#endif
#include "network.h"

#include "ranges.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct rl_session {
  const rl_network* network;
  void* device;
  void** pieces; /* The arguments of one piece of a batch. */
  void** padded; /* Room for the smallest plan's arguments, made when a batch first leaves a rest. */
};

int64_t rl_argument_bytes(const rl_network* network, int64_t argument, int64_t batch) {
  return network->fixed_bytes[argument] + batch * network->sample_bytes[argument];
}

void rl_release_weights(const rl_network* network, int64_t offset, int64_t bytes) {
#ifdef MADV_PAGEOUT
  if (bytes > 0) {
    const uintptr_t lead = (uintptr_t)(network->weights + offset) % (uintptr_t)sysconf(_SC_PAGESIZE);
    madvise((void*)(network->weights + offset - lead), lead + (size_t)bytes, MADV_PAGEOUT);
  }
#else
  (void)network, (void)offset, (void)bytes;
#endif
}

rl_session* rl_session_create(const rl_network* network, const char** why) {
  *why = "memory or threads are short";
  rl_ranges_attach();
  rl_session* self = calloc(1, sizeof(rl_session));
  if (self == NULL) {
    return NULL;
  }
  self->network = network;
  self->pieces = (void**)calloc((size_t)network->argument_count, sizeof(void*));
  self->padded = (void**)calloc((size_t)network->argument_count, sizeof(void*));
  if (self->pieces == NULL || self->padded == NULL ||
      (self->device = network->driver->open(network, why)) == NULL) {
    rl_session_destroy(self);
    return NULL;
  }
  return self;
}

/* Fewer samples than the smallest plan takes. Copies of the first fill it up, since other data could hold an
 * index out of range. */
static int run_rest(rl_session* self, int64_t samples) {
  const rl_network* network = self->network;
  for (int64_t i = 0; i < network->argument_count; ++i) {
    if (self->padded[i] == NULL &&
        (self->padded[i] = calloc(1, (size_t)rl_argument_bytes(network, i, network->plans[0].batch))) ==
            NULL) {
      return 1;
    }
    if (i < network->input_count) {
      memcpy(self->padded[i], self->pieces[i], (size_t)rl_argument_bytes(network, i, samples));
      for (int64_t sample = samples; sample < network->plans[0].batch; ++sample) {
        memcpy((char*)self->padded[i] + sample * network->sample_bytes[i], self->pieces[i],
               (size_t)network->sample_bytes[i]);
      }
    }
  }
  const int status = network->driver->run(self->device, 0, self->padded, NULL);
  for (int64_t i = network->input_count; status == 0 && i < network->argument_count; ++i) {
    memcpy(self->pieces[i], self->padded[i], (size_t)rl_argument_bytes(network, i, samples));
  }
  return status;
}

int rl_session_run(rl_session* self, int64_t batch, void* const* arguments) {
  const rl_network* network = self->network;
  int status = batch < 1;
  int64_t plan = network->plan_count - 1;
  for (int64_t done = 0; status == 0 && done < batch; done += network->plans[plan].batch) {
    while (plan > 0 && network->plans[plan].batch > batch - done) {
      --plan;
    }
    for (int64_t i = 0; i < network->argument_count; ++i) {
      self->pieces[i] = (char*)arguments[i] + done * network->sample_bytes[i];
    }
    status = network->plans[plan].batch > batch - done
                 ? run_rest(self, batch - done)
                 : network->driver->run(self->device, plan, self->pieces, NULL);
  }
  return status;
}

int rl_session_time(rl_session* self, int64_t plan, void* const* arguments, int64_t* step_ns) {
  return self->network->driver->run(self->device, plan, arguments, step_ns);
}

void rl_session_destroy(rl_session* self) {
  if (self == NULL) {
    return;
  }
  if (self->device != NULL) {
    self->network->driver->close(self->device);
  }
  for (int64_t i = 0; self->padded != NULL && i < self->network->argument_count; ++i) {
    free(self->padded[i]);
  }
  free((void*)self->padded);
  free((void*)self->pieces);
  free(self);
}
