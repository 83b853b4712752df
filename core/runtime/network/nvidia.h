/* Every call to cuBLAS and cuDNN. A network's layers come here through rl_cublas and rl_cudnn, and a study's
 * vendor line through the functions below. Both libraries load at run time, so their functions and constants
 * are declared here, as lists that a test compares with NVIDIA's headers. */
#ifndef RIDGELINE_NETWORK_NVIDIA_H
#define RIDGELINE_NETWORK_NVIDIA_H

#include "network.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Sums are in f32, or in f64 for f64. TF32 is never used, and tensor cores only for the 16-bit types. */
typedef enum rl_nvidia_type { RL_NVIDIA_F32, RL_NVIDIA_F64, RL_NVIDIA_F16, RL_NVIDIA_BF16 } rl_nvidia_type;

/* As rl_vendor's `create`. For a convolution it prepares up to `max_algorithms` of cuDNN's algorithms,
 * fastest first. */
void* rl_nvidia_create(const rl_product* product, rl_nvidia_type type, int max_algorithms,
                       void* const* tensors, void* stream);
/* How many it has prepared: at least one. */
int rl_nvidia_algorithms(const void* opened);
/* 0 on success. */
int rl_nvidia_run(void* opened, int algorithm, void* const* tensors);
void rl_nvidia_destroy(void* opened);

/* cudnnConvolutionFwdAlgoPerf_t */
typedef struct rl_cudnn_trial {
  int algorithm, status;
  float time_ms;
  size_t workspace_bytes;
  int determinism, math, reserved[3];
} rl_cudnn_trial;

/* clang-format off */
#define RL_CUBLAS_FUNCTIONS(X) \
  X(cublasCreate_v2, void**) \
  X(cublasDestroy_v2, void*) \
  X(cublasSetStream_v2, void*, void*) \
  X(cublasSetMathMode, void*, int) \
  X(cublasGemmStridedBatchedEx, void*, int, int, int, int, int, const void*, const void*, int, int, long long, \
    const void*, int, int, long long, const void*, void*, int, int, long long, int, int, int)

#define RL_CUDNN_FUNCTIONS(X) \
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
  X(cudnnFindConvolutionForwardAlgorithm, void*, void*, void*, void*, void*, int, int*, rl_cudnn_trial*) \
  X(cudnnConvolutionForward, void*, const void*, void*, const void*, void*, const void*, void*, int, void*, \
    size_t, const void*, void*, void*)

#define RL_CUBLAS_CONSTANTS(X) \
  X(BLAS_PLAIN, CUBLAS_OP_N, 0) \
  X(BLAS_TRANSPOSED, CUBLAS_OP_T, 1) \
  X(BLAS_F32, CUDA_R_32F, 0) \
  X(BLAS_F64, CUDA_R_64F, 1) \
  X(BLAS_F16, CUDA_R_16F, 2) \
  X(BLAS_BF16, CUDA_R_16BF, 14) \
  X(BLAS_COMPUTE_F32, CUBLAS_COMPUTE_32F, 68) \
  X(BLAS_COMPUTE_F64, CUBLAS_COMPUTE_64F, 70) \
  X(BLAS_ANY_ALGORITHM, CUBLAS_GEMM_DEFAULT, -1) \
  X(BLAS_FULL_PRECISION_SUMS, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION, 16)

#define RL_CUDNN_CONSTANTS(X) \
  X(DNN_F32, CUDNN_DATA_FLOAT, 0) \
  X(DNN_F64, CUDNN_DATA_DOUBLE, 1) \
  X(DNN_F16, CUDNN_DATA_HALF, 2) \
  X(DNN_BF16, CUDNN_DATA_BFLOAT16, 9) \
  X(DNN_NCHW, CUDNN_TENSOR_NCHW, 0) \
  X(DNN_NHWC, CUDNN_TENSOR_NHWC, 1) \
  X(DNN_CROSS_CORRELATION, CUDNN_CROSS_CORRELATION, 1) \
  X(DNN_TENSOR_CORE_MATH, CUDNN_TENSOR_OP_MATH, 1) \
  X(DNN_FMA_MATH, CUDNN_FMA_MATH, 3) \
  X(DNN_PROPAGATE_NAN, CUDNN_PROPAGATE_NAN, 1) \
  X(DNN_SIGMOID, CUDNN_ACTIVATION_SIGMOID, 0) \
  X(DNN_RELU, CUDNN_ACTIVATION_RELU, 1) \
  X(DNN_TANH, CUDNN_ACTIVATION_TANH, 2) \
  X(DNN_CLIPPED_RELU, CUDNN_ACTIVATION_CLIPPED_RELU, 3)
/* clang-format on */

#ifdef __cplusplus
}
#endif

#endif
