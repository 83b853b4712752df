#include "gpu.h"

#include "ranges.h"

#include <stdlib.h>

typedef struct layer {
  const rl_step* step;
  void* loaded;
  void** tensors;
  void** functions;
  void* vendor_layer;
} layer;

typedef struct session {
  const rl_gpu* gpu;
  const rl_network* network;
  void* device;
  void* arena;
  void* weights;
  void** arguments;
  int64_t layer_count;
  layer* layers; /* Of every plan. */
} session;

void* rl_own(rl_owned** list, void* handle, int (*release)(void*)) {
  rl_owned* entry = handle != NULL ? malloc(sizeof(rl_owned)) : NULL;
  if (entry == NULL) {
    if (handle != NULL) {
      release(handle);
    }
    return NULL;
  }
  *entry = (rl_owned){*list, handle, release};
  *list = entry;
  return handle;
}

void rl_release(rl_owned* list) {
  while (list != NULL) {
    rl_owned* before = list->before;
    list->release(list->handle);
    free(list);
    list = before;
  }
}

void rl_gpu_close(void* opened) {
  session* self = opened;
  self->gpu->enter(self->device);
  self->gpu->wait(self->device);
  for (int64_t i = 0; i < self->layer_count; ++i) {
    if (self->layers[i].vendor_layer != NULL) {
      self->layers[i].step->vendor->destroy(self->layers[i].vendor_layer);
    }
    free((void*)self->layers[i].tensors);
    free((void*)self->layers[i].functions);
  }
  self->gpu->close(self->device);
  free(self->layers);
  free((void*)self->arguments);
  free(self);
}

static int load(session* self, layer* one) {
  const rl_module* module = one->step->module;
  for (const layer* other = self->layers; other < one; ++other) {
    one->loaded = other->step->module == module ? other->loaded : one->loaded;
  }
  one->loaded = one->loaded != NULL ? one->loaded : self->gpu->load(self->device, module);
  one->functions = (void**)calloc((size_t)module->launch_count, sizeof(void*));
  int ok = one->loaded != NULL && one->functions != NULL;
  for (int64_t i = 0; ok && i < module->launch_count; ++i) {
    one->functions[i] = self->gpu->function(self->device, one->loaded, &module->launches[i]);
    ok = one->functions[i] != NULL;
  }
  return ok;
}

static int prepare(session* self, layer* one, const char** why) {
  const rl_step* step = one->step;
  one->tensors = (void**)calloc((size_t)step->place_count, sizeof(void*));
  int ok = one->tensors != NULL;
  for (int64_t i = 0; ok && i < step->place_count; ++i) {
    const rl_place* place = &step->places[i];
    one->tensors[i] =
        place->home >= 0
            ? self->arguments[place->home]
            : self->gpu->part(self->device, place->home == RL_ARENA ? self->arena : self->weights,
                              place->offset, place->bytes);
    ok = one->tensors[i] != NULL;
  }
  if (ok && step->kind == RL_VENDOR) {
    *why = "the vendor library cannot run one of its layers";
    one->vendor_layer = step->vendor->create((const rl_product*)step->numbers, one->tensors, 1,
                                             self->gpu->stream(self->device));
    return one->vendor_layer != NULL;
  }
  *why = "the device cannot load one of the kernels";
  return ok && load(self, one);
}

static int allocate(session* self) {
  const rl_network* network = self->network;
  const rl_gpu* gpu = self->gpu;
  self->arena = gpu->allocate(self->device, network->arena_bytes + 1);
  self->weights = gpu->allocate(self->device, network->weights_bytes + 1);
  self->arguments = (void**)calloc((size_t)network->argument_count, sizeof(void*));
  int ok = self->arena != NULL && self->weights != NULL && self->arguments != NULL &&
           (network->weights_bytes == 0 ||
            gpu->write(self->device, self->weights, network->weights, network->weights_bytes) == 0);
  for (int64_t i = 0; ok && i < network->argument_count; ++i) {
    const int64_t batch = network->plans[network->plan_count - 1].batch;
    self->arguments[i] = gpu->allocate(self->device, rl_argument_bytes(network, i, batch));
    ok = self->arguments[i] != NULL;
  }
  return ok;
}

void* rl_gpu_open(const rl_gpu* gpu, const rl_network* network, const char** why) {
  session* self = calloc(1, sizeof(session));
  if (self == NULL || (self->device = gpu->open(network, why)) == NULL) {
    free(self);
    return NULL;
  }
  self->gpu = gpu;
  self->network = network;
  int64_t room = 1;
  for (int64_t plan = 0; plan < network->plan_count; ++plan) {
    room += network->plans[plan].step_count;
  }
  self->layers = calloc((size_t)room, sizeof(layer));
  *why = "the device's memory is short";
  int ok = self->layers != NULL && allocate(self);
  for (int64_t plan = 0; plan < network->plan_count; ++plan) {
    for (int64_t i = 0; ok && i < network->plans[plan].step_count; ++i) {
      layer* one = &self->layers[self->layer_count++];
      one->step = &network->plans[plan].steps[i];
      ok = prepare(self, one, why);
    }
  }
  if (!ok || gpu->wait(self->device) != 0) {
    rl_gpu_close(self);
    return NULL;
  }
  rl_release_weights(network, 0, network->weights_bytes);
  return self;
}

static int run_layer(const session* self, const layer* one, int* bad_index) {
  const rl_step* step = one->step;
  if (step->kind == RL_VENDOR) {
    return step->vendor->run(one->vendor_layer, one->tensors);
  }
  int status = 0;
  for (int64_t i = 0; status == 0 && i < step->module->launch_count; ++i) {
    status = self->gpu->launch(self->device, one->functions[i], &step->module->launches[i], one->tensors);
  }
  if (status == 0 && step->module->status >= 0) {
    char raised = 0;
    status = self->gpu->read(self->device, one->tensors[step->module->status], &raised, 1);
    *bad_index = raised ? RL_BAD_INDEX : *bad_index;
  }
  return status;
}

int rl_gpu_run(void* opened, int64_t plan, void* const* arguments, int64_t* step_ns) {
  const session* self = opened;
  const rl_network* network = self->network;
  const rl_gpu* gpu = self->gpu;
  const int64_t batch = network->plans[plan].batch;
  const layer* layers = self->layers;
  for (int64_t before = 0; before < plan; ++before) {
    layers += network->plans[before].step_count;
  }
  int status = gpu->enter(self->device);
  int bad_index = 0;
  for (int64_t i = 0; status == 0 && i < network->input_count; ++i) {
    status = gpu->write(self->device, self->arguments[i], arguments[i], rl_argument_bytes(network, i, batch));
  }
  for (int64_t i = 0; status == 0 && i < network->plans[plan].step_count; ++i) {
    const int64_t start_ns = rl_now_ns();
    rl_range_push(layers[i].step->name);
    status = run_layer(self, &layers[i], &bad_index);
    if (status == 0 && step_ns != NULL) {
      status = gpu->wait(self->device);
      step_ns[i] = rl_now_ns() - start_ns;
    }
    rl_range_pop();
  }
  for (int64_t i = network->input_count; status == 0 && i < network->argument_count; ++i) {
    status = gpu->read(self->device, self->arguments[i], arguments[i], rl_argument_bytes(network, i, batch));
  }
  return status != 0 ? status : bad_index;
}
