/* cuDNN and cuBLAS as a network's vendors, in f32 with no tensor cores. Both load at run time. cuDNN adds the
 * bias and the residual and applies the activation, after either. */
#include "gpu.h"

#include <dlfcn.h>
#include <stdlib.h>

enum {
  DNN_FLOAT = 0,
  DNN_NCHW = 0,
  DNN_NHWC = 1,
  DNN_CROSS_CORRELATION = 1,
  DNN_FMA_MATH = 3,
  DNN_PROPAGATE_NAN = 1,
  DNN_SIGMOID = 0,
  DNN_RELU = 1,
  DNN_TANH = 2,
  DNN_CLIPPED_RELU = 3,
  BLAS_R_32F = 0,
  BLAS_COMPUTE_32F = 68,
  BLAS_GEMM_DEFAULT = -1,
  MAX_ALGORITHMS = 16,
};

/* cudnnConvolutionFwdAlgoPerf_t */
typedef struct trialled {
  int algorithm, status;
  float time_ms;
  size_t workspace_bytes;
  int determinism, math, reserved[3];
} trialled;

/* clang-format off */
#define DRIVER_FUNCTIONS(X) \
  X(cuMemAlloc_v2, void**, size_t) \
  X(cuMemFree_v2, void*)

#define BLAS_FUNCTIONS(X) \
  X(cublasCreate_v2, void**) \
  X(cublasDestroy_v2, void*) \
  X(cublasSetStream_v2, void*, void*) \
  X(cublasGemmStridedBatchedEx, void*, int, int, int, int, int, const void*, const void*, int, int, long long, \
    const void*, int, int, long long, const void*, void*, int, int, long long, int, int, int)

#define DNN_FUNCTIONS(X) \
  X(cudnnCreate, void**) \
  X(cudnnDestroy, void*) \
  X(cudnnSetStream, void*, void*) \
  X(cudnnCreateTensorDescriptor, void**) \
  X(cudnnDestroyTensorDescriptor, void*) \
  X(cudnnSetTensor4dDescriptor, void*, int, int, int, int, int, int) \
  X(cudnnCreateFilterDescriptor, void**) \
  X(cudnnDestroyFilterDescriptor, void*) \
  X(cudnnSetFilter4dDescriptor, void*, int, int, int, int, int, int) \
  X(cudnnCreateConvolutionDescriptor, void**) \
  X(cudnnDestroyConvolutionDescriptor, void*) \
  X(cudnnSetConvolution2dDescriptor, void*, int, int, int, int, int, int, int, int) \
  X(cudnnSetConvolutionGroupCount, void*, int) \
  X(cudnnSetConvolutionMathType, void*, int) \
  X(cudnnCreateActivationDescriptor, void**) \
  X(cudnnDestroyActivationDescriptor, void*) \
  X(cudnnSetActivationDescriptor, void*, int, int, double) \
  X(cudnnTransformTensor, void*, const void*, void*, const void*, const void*, void*, void*) \
  X(cudnnAddTensor, void*, const void*, void*, const void*, const void*, void*, void*) \
  X(cudnnActivationForward, void*, void*, const void*, void*, const void*, const void*, void*, void*) \
  X(cudnnFindConvolutionForwardAlgorithm, void*, void*, void*, void*, void*, int, int*, trialled*) \
  X(cudnnConvolutionForward, void*, const void*, void*, const void*, void*, const void*, void*, int, void*, \
    size_t, const void*, void*, void*)
/* clang-format on */

typedef struct layer {
#define DECLARE(name, ...) int (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
  DRIVER_FUNCTIONS(DECLARE)
  BLAS_FUNCTIONS(DECLARE)
  DNN_FUNCTIONS(DECLARE)
  rl_product product;
  rl_owned* owned;
  void *blas, *dnn;
  void *x, *y, *bias, *filter, *window, *activation; /* Descriptors. */
  void *given_w, *wanted_w, *reordered;              /* With channels last, the weights must be so too. */
  void* workspace;
  trialled way;
} layer;

static const float one = 1;
static const float zero = 0;

#define BIND(name, ...) ok = ok && (*(void**)& self->name = dlsym(library, #name)) != NULL;

static void* open_either(const char* newer, const char* older) {
  void* library = dlopen(newer, RTLD_NOW | RTLD_LOCAL);
  return library != NULL ? library : dlopen(older, RTLD_NOW | RTLD_LOCAL);
}

static void* make(layer* self, int (*create)(void**), int (*release)(void*)) {
  void* handle = NULL;
  return create(&handle) == 0 ? rl_own(&self->owned, handle, release) : NULL;
}

static void* allocate(layer* self, size_t bytes) {
  void* memory = NULL;
  return self->cuMemAlloc_v2(&memory, bytes + 1) == 0 ? rl_own(&self->owned, memory, self->cuMemFree_v2)
                                                      : NULL;
}

static void* describe(layer* self, int layout, int64_t n, int64_t c, int64_t h, int64_t w) {
  void* tensor = make(self, self->cudnnCreateTensorDescriptor, self->cudnnDestroyTensorDescriptor);
  return tensor != NULL && self->cudnnSetTensor4dDescriptor(tensor, layout, DNN_FLOAT, (int)n, (int)c, (int)h,
                                                            (int)w) == 0
             ? tensor
             : NULL;
}

static int open_dnn(layer* self, void* stream) {
  static const int modes[] = {-1, DNN_RELU, DNN_CLIPPED_RELU, -1, DNN_SIGMOID, DNN_TANH};
  const rl_product* p = &self->product;
  void* library = open_either("libcudnn.so.9", "libcudnn.so.8");
  int ok = library != NULL && p->activation != RL_GELU;
  DNN_FUNCTIONS(BIND)
  const int layout = p->channels_last ? DNN_NHWC : DNN_NCHW;
  return ok && (self->dnn = make(self, self->cudnnCreate, self->cudnnDestroy)) != NULL &&
         self->cudnnSetStream(self->dnn, stream) == 0 &&
         (self->y = p->is_convolution ? describe(self, layout, p->n, p->oc, p->oh, p->ow)
                                      : describe(self, layout, p->batch * p->n, p->oc, 1, 1)) != NULL &&
         (self->bias = describe(self, layout, 1, p->oc, 1, 1)) != NULL &&
         (p->activation == RL_NO_ACTIVATION ||
          ((self->activation = make(self, self->cudnnCreateActivationDescriptor,
                                    self->cudnnDestroyActivationDescriptor)) != NULL &&
           self->cudnnSetActivationDescriptor(self->activation, modes[p->activation], DNN_PROPAGATE_NAN, 6) ==
               0));
}

static int reorder(const layer* self, const void* weights) {
  return self->cudnnTransformTensor(self->dnn, &one, self->given_w, weights, &zero, self->wanted_w,
                                    self->reordered);
}

static int open_convolution(layer* self, void* const* tensors, void* stream) {
  const rl_product* p = &self->product;
  const int layout = p->channels_last ? DNN_NHWC : DNN_NCHW;
  const int64_t ic = p->ic / p->groups;
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  int ok = library != NULL && p->block == 1 && p->pad[0] == p->pad[2] && p->pad[1] == p->pad[3];
  DRIVER_FUNCTIONS(BIND)
  trialled found[MAX_ALGORITHMS];
  int count = 0;
  ok = ok && open_dnn(self, stream) && (self->x = describe(self, layout, p->n, p->ic, p->h, p->w)) != NULL &&
       (self->filter = make(self, self->cudnnCreateFilterDescriptor, self->cudnnDestroyFilterDescriptor)) !=
           NULL &&
       self->cudnnSetFilter4dDescriptor(self->filter, DNN_FLOAT, layout, (int)p->oc, (int)ic, (int)p->kh,
                                        (int)p->kw) == 0 &&
       (self->window = make(self, self->cudnnCreateConvolutionDescriptor,
                            self->cudnnDestroyConvolutionDescriptor)) != NULL &&
       self->cudnnSetConvolution2dDescriptor(self->window, (int)p->pad[0], (int)p->pad[1], (int)p->stride[0],
                                             (int)p->stride[1], (int)p->dilation[0], (int)p->dilation[1],
                                             DNN_CROSS_CORRELATION, DNN_FLOAT) == 0 &&
       self->cudnnSetConvolutionGroupCount(self->window, (int)p->groups) == 0 &&
       self->cudnnSetConvolutionMathType(self->window, DNN_FMA_MATH) == 0 &&
       self->cudnnFindConvolutionForwardAlgorithm(self->dnn, self->x, self->filter, self->window, self->y,
                                                  MAX_ALGORITHMS, &count, found) == 0;
  if (ok && p->channels_last) {
    ok = (self->given_w = describe(self, DNN_NCHW, p->oc, ic, p->kh, p->kw)) != NULL &&
         (self->wanted_w = describe(self, DNN_NHWC, p->oc, ic, p->kh, p->kw)) != NULL &&
         (self->reordered = allocate(self, (size_t)(p->oc * ic * p->kh * p->kw) * sizeof(float))) != NULL &&
         (!p->w_constant || reorder(self, tensors[1]) == 0);
  }
  /* They come fastest first. */
  for (int i = 0; ok && i < count && self->workspace == NULL; ++i) {
    self->way = found[i];
    self->workspace = found[i].status == 0 ? allocate(self, found[i].workspace_bytes) : NULL;
  }
  return self->workspace != NULL;
}

static int open_blas(layer* self, void* stream) {
  const rl_product* p = &self->product;
  void* library = open_either("libcublas.so.13", "libcublas.so.12");
  int ok = library != NULL;
  BLAS_FUNCTIONS(BIND)
  return ok && (self->blas = make(self, self->cublasCreate_v2, self->cublasDestroy_v2)) != NULL &&
         self->cublasSetStream_v2(self->blas, stream) == 0 &&
         (p->has_bias + p->has_residual + p->activation == 0 || open_dnn(self, stream));
}

static void destroy(void* opened) {
  rl_release(((layer*)opened)->owned);
  free(opened);
}

static void* create(const rl_product* product, void* const* tensors, int64_t threads, void* stream) {
  (void)threads;
  layer* self = calloc(1, sizeof(layer));
  if (self == NULL) {
    return NULL;
  }
  self->product = *product;
  if (!(product->is_convolution ? open_convolution(self, tensors, stream) : open_blas(self, stream))) {
    destroy(self);
    return NULL;
  }
  return self;
}

static int run(void* opened, void* const* tensors) {
  const layer* self = opened;
  const rl_product* p = &self->product;
  void* output = tensors[2 + p->has_bias + p->has_residual];
  int failed = 0;
  if (p->is_convolution) {
    failed = (p->channels_last && !p->w_constant && reorder(self, tensors[1])) ||
             self->cudnnConvolutionForward(self->dnn, &one, self->x, tensors[0], self->filter,
                                           p->channels_last ? self->reordered : tensors[1], self->window,
                                           self->way.algorithm, self->workspace, self->way.workspace_bytes,
                                           &zero, self->y, output);
  } else {
    /* cuBLAS reads a row-major matrix as its transpose, so it is asked for the product's. */
    failed = self->cublasGemmStridedBatchedEx(
        self->blas, (int)p->w_transposed, 0, (int)p->oc, (int)p->n, (int)p->ic, &one, tensors[1], BLAS_R_32F,
        (int)(p->w_transposed ? p->ic : p->oc), p->ic * p->oc, tensors[0], BLAS_R_32F, (int)p->ic,
        p->n * p->ic, &zero, output, BLAS_R_32F, (int)p->oc, p->n * p->oc, (int)p->batch, BLAS_COMPUTE_32F,
        BLAS_GEMM_DEFAULT);
  }
  return failed ||
         (p->has_bias &&
          self->cudnnAddTensor(self->dnn, &one, self->bias, tensors[2], &one, self->y, output)) ||
         (p->has_residual &&
          self->cudnnAddTensor(self->dnn, &one, self->y, tensors[2 + p->has_bias], &one, self->y, output)) ||
         (self->activation != NULL && self->cudnnActivationForward(self->dnn, self->activation, &one, self->y,
                                                                   output, &zero, self->y, output));
}

const rl_vendor rl_cudnn = {create, run, destroy};
const rl_vendor rl_cublas = {create, run, destroy};
