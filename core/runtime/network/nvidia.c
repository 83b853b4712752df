/* cuDNN adds the bias and the residual and applies the activation, after either library. */
#include "nvidia.h"

#include "gpu.h"

#include <dlfcn.h>
#include <stdlib.h>

#define DEFINE(name, theirs, value) name = (value),
enum { RL_CUBLAS_CONSTANTS(DEFINE) RL_CUDNN_CONSTANTS(DEFINE) MAX_ALGORITHMS = 16 };

/* By rl_nvidia_type. */
static const int blas_types[] = {BLAS_F32, BLAS_F64, BLAS_F16, BLAS_BF16};
static const int dnn_types[] = {DNN_F32, DNN_F64, DNN_F16, DNN_BF16};
static const size_t type_bytes[] = {4, 8, 2, 2};

/* clang-format off */
#define DRIVER_FUNCTIONS(X) \
  X(cuMemAlloc_v2, void**, size_t) \
  X(cuMemFree_v2, void*)
/* clang-format on */

typedef struct layer {
#define DECLARE(name, ...) int (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
  DRIVER_FUNCTIONS(DECLARE)
  RL_CUBLAS_FUNCTIONS(DECLARE)
  RL_CUDNN_FUNCTIONS(DECLARE)
  rl_product product;
  rl_owned* owned;
  void *blas, *dnn;
  void *x, *y, *bias, *filter, *window, *activation; /* Descriptors. */
  void *given_w, *wanted_w, *reordered;              /* With channels last, the weights must be so too. */
  rl_nvidia_type type;
  const void* one; /* The factor 1, in the type of the sums. */
  int algorithm_count;
  rl_cudnn_trial algorithms[MAX_ALGORITHMS];
  void* workspaces[MAX_ALGORITHMS];
} layer;

static const float one_f32 = 1;
static const double one_f64 = 1;
static const double zero = 0; /* Its bytes are 0 as an f32 too. */

static int is_half(const layer* self) {
  return type_bytes[self->type] == 2;
}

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
  return tensor != NULL && self->cudnnSetTensor4dDescriptor(tensor, layout, dnn_types[self->type], (int)n,
                                                            (int)c, (int)h, (int)w) == 0
             ? tensor
             : NULL;
}

static int open_dnn(layer* self, void* stream) {
  static const int modes[] = {-1, DNN_RELU, DNN_CLIPPED_RELU, -1, DNN_SIGMOID, DNN_TANH};
  const rl_product* p = &self->product;
  void* library = open_either("libcudnn.so.9", "libcudnn.so.8");
  int ok = library != NULL && p->activation != RL_GELU;
  RL_CUDNN_FUNCTIONS(BIND)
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
  return self->cudnnTransformTensor(self->dnn, self->one, self->given_w, weights, &zero, self->wanted_w,
                                    self->reordered);
}

static int open_convolution(layer* self, int max_algorithms, void* const* tensors, void* stream) {
  const rl_product* p = &self->product;
  const int layout = p->channels_last ? DNN_NHWC : DNN_NCHW;
  const int64_t ic = p->ic / p->groups;
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  int ok = library != NULL && p->block == 1 && p->pad[0] == p->pad[2] && p->pad[1] == p->pad[3];
  DRIVER_FUNCTIONS(BIND)
  rl_cudnn_trial found[MAX_ALGORITHMS];
  int count = 0;
  ok = ok && open_dnn(self, stream) && (self->x = describe(self, layout, p->n, p->ic, p->h, p->w)) != NULL &&
       (self->filter = make(self, self->cudnnCreateFilterDescriptor, self->cudnnDestroyFilterDescriptor)) !=
           NULL &&
       self->cudnnSetFilter4dDescriptor(self->filter, dnn_types[self->type], layout, (int)p->oc, (int)ic,
                                        (int)p->kh, (int)p->kw) == 0 &&
       (self->window = make(self, self->cudnnCreateConvolutionDescriptor,
                            self->cudnnDestroyConvolutionDescriptor)) != NULL &&
       self->cudnnSetConvolution2dDescriptor(self->window, (int)p->pad[0], (int)p->pad[1], (int)p->stride[0],
                                             (int)p->stride[1], (int)p->dilation[0], (int)p->dilation[1],
                                             DNN_CROSS_CORRELATION,
                                             self->type == RL_NVIDIA_F64 ? DNN_F64 : DNN_F32) == 0 &&
       self->cudnnSetConvolutionGroupCount(self->window, (int)p->groups) == 0 &&
       self->cudnnSetConvolutionMathType(self->window, is_half(self) ? DNN_TENSOR_CORE_MATH : DNN_FMA_MATH) ==
           0 &&
       self->cudnnFindConvolutionForwardAlgorithm(self->dnn, self->x, self->filter, self->window, self->y,
                                                  MAX_ALGORITHMS, &count, found) == 0;
  if (ok && p->channels_last) {
    ok = (self->given_w = describe(self, DNN_NCHW, p->oc, ic, p->kh, p->kw)) != NULL &&
         (self->wanted_w = describe(self, DNN_NHWC, p->oc, ic, p->kh, p->kw)) != NULL &&
         (self->reordered = allocate(self, (size_t)(p->oc * ic * p->kh * p->kw) * type_bytes[self->type])) !=
             NULL &&
         (!p->w_constant || reorder(self, tensors[1]) == 0);
  }
  /* They come fastest first. */
  for (int i = 0; ok && i < count && self->algorithm_count < max_algorithms; ++i) {
    void* workspace = found[i].status == 0 ? allocate(self, found[i].workspace_bytes) : NULL;
    if (workspace != NULL) {
      self->algorithms[self->algorithm_count] = found[i];
      self->workspaces[self->algorithm_count++] = workspace;
    }
  }
  return self->algorithm_count > 0;
}

static int open_blas(layer* self, void* stream) {
  const rl_product* p = &self->product;
  void* library = open_either("libcublas.so.13", "libcublas.so.12");
  int ok = library != NULL;
  RL_CUBLAS_FUNCTIONS(BIND)
  self->algorithm_count = 1;
  return ok && (self->blas = make(self, self->cublasCreate_v2, self->cublasDestroy_v2)) != NULL &&
         self->cublasSetStream_v2(self->blas, stream) == 0 &&
         self->cublasSetMathMode(self->blas, BLAS_FULL_PRECISION_SUMS) == 0 &&
         (p->has_bias + p->has_residual + p->activation == 0 || open_dnn(self, stream));
}

void rl_nvidia_destroy(void* opened) {
  rl_release(((layer*)opened)->owned);
  free(opened);
}

void* rl_nvidia_create(const rl_product* product, rl_nvidia_type type, int max_algorithms,
                       void* const* tensors, void* stream) {
  layer* self = calloc(1, sizeof(layer));
  if (self == NULL) {
    return NULL;
  }
  self->product = *product;
  self->type = type;
  self->one = type == RL_NVIDIA_F64 ? (const void*)&one_f64 : (const void*)&one_f32;
  if (!(product->is_convolution ? open_convolution(self, max_algorithms, tensors, stream)
                                : open_blas(self, stream))) {
    rl_nvidia_destroy(self);
    return NULL;
  }
  return self;
}

int rl_nvidia_algorithms(const void* opened) {
  return ((const layer*)opened)->algorithm_count;
}

int rl_nvidia_run(void* opened, int algorithm, void* const* tensors) {
  const layer* self = opened;
  const rl_product* p = &self->product;
  void* output = tensors[2 + p->has_bias + p->has_residual];
  int failed = 0;
  if (p->is_convolution) {
    const rl_cudnn_trial* way = &self->algorithms[algorithm];
    failed = (p->channels_last && !p->w_constant && reorder(self, tensors[1])) ||
             (is_half(self) && self->cudnnSetConvolutionMathType(self->window, way->math)) ||
             self->cudnnConvolutionForward(self->dnn, self->one, self->x, tensors[0], self->filter,
                                           p->channels_last ? self->reordered : tensors[1], self->window,
                                           way->algorithm, self->workspaces[algorithm], way->workspace_bytes,
                                           &zero, self->y, output);
  } else {
    const int type = blas_types[self->type];
    /* cuBLAS reads a row-major matrix as its transpose, so it is asked for the product's. */
    failed = self->cublasGemmStridedBatchedEx(
        self->blas, p->w_transposed ? BLAS_TRANSPOSED : BLAS_PLAIN, BLAS_PLAIN, (int)p->oc, (int)p->n,
        (int)p->ic, self->one, tensors[1], type, (int)(p->w_transposed ? p->ic : p->oc), p->ic * p->oc,
        tensors[0], type, (int)p->ic, p->n * p->ic, &zero, output, type, (int)p->oc, p->n * p->oc,
        (int)p->batch, self->type == RL_NVIDIA_F64 ? BLAS_COMPUTE_F64 : BLAS_COMPUTE_F32, BLAS_ANY_ALGORITHM);
  }
  return failed ||
         (p->has_bias &&
          self->cudnnAddTensor(self->dnn, self->one, self->bias, tensors[2], self->one, self->y, output)) ||
         (p->has_residual && self->cudnnAddTensor(self->dnn, self->one, self->y, tensors[2 + p->has_bias],
                                                  self->one, self->y, output)) ||
         (self->activation != NULL && self->cudnnActivationForward(self->dnn, self->activation, self->one,
                                                                   self->y, output, &zero, self->y, output));
}

static void* create(const rl_product* product, void* const* tensors, int64_t threads, void* stream) {
  (void)threads;
  return rl_nvidia_create(product, RL_NVIDIA_F32, 1, tensors, stream);
}

static int run(void* opened, void* const* tensors) {
  return rl_nvidia_run(opened, 0, tensors);
}

const rl_vendor rl_cudnn = {create, run, rl_nvidia_destroy};
const rl_vendor rl_cublas = {create, run, rl_nvidia_destroy};
