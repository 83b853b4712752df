/* oneDNN 2 or 3 as a network's vendor. It works in the layer's own layout, and packs constant weights once.
 */
#include "network.h"

#include <oneapi/dnnl/dnnl.h>
#include <stdlib.h>
#include <string.h>

/* Present where oneDNN runs on OpenMP. */
extern int omp_get_max_threads(void) __attribute__((weak));
extern void omp_set_num_threads(int threads) __attribute__((weak));

enum { X, W, BIAS, RESIDUAL, Y, WANTED_W, ROLES };

#if DNNL_VERSION_MAJOR >= 3
#define DESCRIBE dnnl_memory_desc_create_with_tag
#define SHAPE(role) self->shapes[role]
#else
#define DESCRIBE dnnl_memory_desc_init_by_tag
#define SHAPE(role) (&self->shapes[role])
#endif

typedef struct layer {
  int threads;
  dnnl_engine_t engine;
  dnnl_stream_t stream;
  dnnl_memory_desc_t shapes[ROLES];
  dnnl_primitive_t primitive;
  int count;
  dnnl_exec_arg_t arguments[Y + 1]; /* In the order of the tensors. */
  int is_packed[Y + 1];
} layer;

/* Gives the count that it replaces. */
static int swap_threads(int threads) {
  if (omp_get_max_threads == NULL || omp_set_num_threads == NULL) {
    return threads;
  }
  const int before = omp_get_max_threads();
  omp_set_num_threads(threads);
  return before;
}

static void destroy(void* opened) {
  layer* self = opened;
  for (int i = 0; i < self->count; ++i) {
    dnnl_memory_destroy(self->arguments[i].memory);
  }
#if DNNL_VERSION_MAJOR >= 3
  for (int role = 0; role < ROLES; ++role) {
    dnnl_memory_desc_destroy(self->shapes[role]);
  }
#endif
  dnnl_primitive_destroy(self->primitive);
  dnnl_stream_destroy(self->stream);
  dnnl_engine_destroy(self->engine);
  free(self);
}

static int describe(layer* self, int role, int rank, const int64_t* sizes, dnnl_format_tag_t tag) {
  dnnl_dims_t dims = {0};
  memcpy(dims, sizes, (size_t)rank * sizeof(int64_t));
  return DESCRIBE(&self->shapes[role], rank, dims, dnnl_f32, tag) == dnnl_success;
}

static int describe_convolution(layer* self, const rl_product* p) {
  const dnnl_format_tag_t tag = p->channels_last ? dnnl_nhwc
                                : p->block == 16 ? dnnl_nChw16c
                                : p->block == 8  ? dnnl_nChw8c
                                : p->block == 4  ? dnnl_nChw4c
                                                 : dnnl_nchw;
  const int64_t x[] = {p->n, p->ic, p->h, p->w};
  const int64_t y[] = {p->n, p->oc, p->oh, p->ow};
  const int64_t w[] = {p->groups, p->oc / p->groups, p->ic / p->groups, p->kh, p->kw};
  const int skip = p->groups == 1;
  const dnnl_format_tag_t given = skip ? dnnl_oihw : dnnl_goihw;
  return describe(self, X, 4, x, tag) && describe(self, W, 5 - skip, w + skip, given) &&
         describe(self, WANTED_W, 5 - skip, w + skip, p->w_constant ? dnnl_format_tag_any : given) &&
         describe(self, BIAS, 1, &p->oc, dnnl_x) && describe(self, RESIDUAL, 4, y, tag) &&
         describe(self, Y, 4, y, tag);
}

static int describe_matrices(layer* self, const rl_product* p) {
  const int64_t x[] = {p->batch, p->n, p->ic};
  const int64_t w[] = {p->batch, p->ic, p->oc};
  const int64_t y[] = {p->batch, p->n, p->oc};
  const int64_t bias[] = {1, 1, p->oc};
  const dnnl_format_tag_t given = p->w_transposed ? dnnl_acb : dnnl_abc;
  return describe(self, X, 3, x, dnnl_abc) && describe(self, W, 3, w, given) &&
         describe(self, WANTED_W, 3, w, p->w_constant ? dnnl_format_tag_any : given) &&
         describe(self, BIAS, 3, bias, dnnl_abc) && describe(self, RESIDUAL, 3, y, dnnl_abc) &&
         describe(self, Y, 3, y, dnnl_abc);
}

static int add_fused_steps(layer* self, const rl_product* p, dnnl_primitive_attr_t attributes) {
  static const dnnl_alg_kind_t activations[] = {dnnl_alg_kind_undef,   dnnl_eltwise_relu,
                                                dnnl_eltwise_clip,     dnnl_eltwise_gelu_erf,
                                                dnnl_eltwise_logistic, dnnl_eltwise_tanh};
  dnnl_post_ops_t steps = NULL;
  int failed = dnnl_post_ops_create(&steps) ||
               (p->has_residual && dnnl_post_ops_append_binary(steps, dnnl_binary_add, SHAPE(RESIDUAL)));
  if (!failed && p->activation != RL_NO_ACTIVATION) {
    const float top = p->activation == RL_RELU6 ? 6 : 0;
#if DNNL_VERSION_MAJOR >= 3
    failed = dnnl_post_ops_append_eltwise(steps, activations[p->activation], 0, top);
#else
    failed = dnnl_post_ops_append_eltwise(steps, 1, activations[p->activation], 0, top);
#endif
  }
  failed = failed || dnnl_primitive_attr_set_post_ops(attributes, steps);
  dnnl_post_ops_destroy(steps);
  return !failed;
}

/* NULL on failure. */
static dnnl_primitive_desc_t plan(layer* self, const rl_product* p, dnnl_primitive_attr_t attributes) {
  const dnnl_dims_t stride = {p->stride[0], p->stride[1]};
  const dnnl_dims_t gaps = {p->dilation[0] - 1, p->dilation[1] - 1};
  const dnnl_dims_t before = {p->pad[0], p->pad[1]};
  const dnnl_dims_t after = {p->pad[2], p->pad[3]};
  dnnl_primitive_desc_t made = NULL;
#define TENSORS SHAPE(X), SHAPE(WANTED_W), p->has_bias ? SHAPE(BIAS) : NULL, SHAPE(Y)
#if DNNL_VERSION_MAJOR >= 3
  if (p->is_convolution) {
    dnnl_convolution_forward_primitive_desc_create(&made, self->engine, dnnl_forward_inference,
                                                   dnnl_convolution_direct, TENSORS, stride, gaps, before,
                                                   after, attributes);
  } else {
    dnnl_matmul_primitive_desc_create(&made, self->engine, TENSORS, attributes);
  }
#else
  dnnl_convolution_desc_t convolution;
  dnnl_matmul_desc_t matmul;
  const dnnl_status_t status =
      p->is_convolution ? dnnl_dilated_convolution_forward_desc_init(&convolution, dnnl_forward_inference,
                                                                     dnnl_convolution_direct, TENSORS, stride,
                                                                     gaps, before, after)
                        : dnnl_matmul_desc_init(&matmul, TENSORS);
  if (status == dnnl_success) {
    dnnl_primitive_desc_create(&made, p->is_convolution ? (void*)&convolution : (void*)&matmul, attributes,
                               self->engine, NULL);
  }
#endif
  return made;
}

static int add_argument(layer* self, int argument, int role) {
  self->arguments[self->count].arg = argument;
  return dnnl_memory_create(&self->arguments[self->count++].memory, SHAPE(role), self->engine,
                            DNNL_MEMORY_NONE) == dnnl_success;
}

static int pack_weights(layer* self, dnnl_primitive_desc_t planned, void* weights) {
  dnnl_exec_arg_t* packed = &self->arguments[self->count];
  self->is_packed[self->count++] = 1;
  packed->arg = DNNL_ARG_WEIGHTS;
  dnnl_memory_t given = NULL;
  dnnl_primitive_desc_t reordering = NULL;
  dnnl_primitive_t reorder = NULL;
#define WANTED dnnl_primitive_desc_query_md(planned, dnnl_query_weights_md, 0)
  int failed =
      dnnl_memory_create(&packed->memory, WANTED, self->engine,
                         DNNL_MEMORY_ALLOCATE) || /* NOLINT(performance-no-int-to-ptr) */
      dnnl_memory_create(&given, SHAPE(W), self->engine, weights) ||
      dnnl_reorder_primitive_desc_create(&reordering, SHAPE(W), self->engine, WANTED, self->engine, NULL) ||
      dnnl_primitive_create(&reorder, reordering);
  const dnnl_exec_arg_t arguments[] = {{DNNL_ARG_FROM, given}, {DNNL_ARG_TO, packed->memory}};
  failed =
      failed || dnnl_primitive_execute(reorder, self->stream, 2, arguments) || dnnl_stream_wait(self->stream);
  dnnl_primitive_destroy(reorder);
  dnnl_primitive_desc_destroy(reordering);
  dnnl_memory_destroy(given);
  return !failed;
}

static void* create(const rl_product* p, void* const* tensors, int64_t threads, void* stream) {
  (void)stream;
  layer* self = calloc(1, sizeof(layer));
  if (self == NULL) {
    return NULL;
  }
  self->threads = (int)threads;
  const int callers_threads = swap_threads(self->threads);
  dnnl_primitive_attr_t attributes = NULL;
  dnnl_primitive_desc_t planned = NULL;
  const int ok =
      dnnl_engine_create(&self->engine, dnnl_cpu, 0) == dnnl_success &&
      dnnl_stream_create(&self->stream, self->engine, dnnl_stream_default_flags) == dnnl_success &&
      (p->is_convolution ? describe_convolution(self, p) : describe_matrices(self, p)) &&
      dnnl_primitive_attr_create(&attributes) == dnnl_success && add_fused_steps(self, p, attributes) &&
      (planned = plan(self, p, attributes)) != NULL &&
      dnnl_primitive_create(&self->primitive, planned) == dnnl_success &&
      add_argument(self, DNNL_ARG_SRC, X) &&
      (p->w_constant ? pack_weights(self, planned, tensors[1]) : add_argument(self, DNNL_ARG_WEIGHTS, W)) &&
      (!p->has_bias || add_argument(self, DNNL_ARG_BIAS, BIAS)) &&
      (!p->has_residual ||
       add_argument(self, DNNL_ARG_ATTR_MULTIPLE_POST_OP(0) | DNNL_ARG_SRC_1, RESIDUAL)) &&
      add_argument(self, DNNL_ARG_DST, Y);
  dnnl_primitive_desc_destroy(planned);
  dnnl_primitive_attr_destroy(attributes);
  swap_threads(callers_threads);
  if (!ok) {
    destroy(self);
    return NULL;
  }
  return self;
}

static int run(void* opened, void* const* tensors) {
  const layer* self = opened;
  const int callers_threads = swap_threads(self->threads);
  int failed = 0;
  for (int i = 0; i < self->count; ++i) {
    failed =
        failed || (!self->is_packed[i] && dnnl_memory_set_data_handle(self->arguments[i].memory, tensors[i]));
  }
  failed = failed || dnnl_primitive_execute(self->primitive, self->stream, self->count, self->arguments) ||
           dnnl_stream_wait(self->stream);
  swap_threads(callers_threads);
  return failed;
}

const rl_vendor rl_onednn = {create, run, destroy};
