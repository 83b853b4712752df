// cuDNN's forward convolution in f32. For a window above 1×1, the algorithm that it calls fastest gives a
// wrong answer.
#include "tests/support/stand_in/gpu.h"

#include <cudnn.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace {

struct Shape {
  cudnnTensorFormat_t format = CUDNN_TENSOR_NCHW;
  int n = 0, c = 0, h = 0, w = 0;

  [[nodiscard]] int at(int in, int ic, int ih, int iw) const {
    return format == CUDNN_TENSOR_NCHW ? ((in * c + ic) * h + ih) * w + iw
                                       : ((in * h + ih) * w + iw) * c + ic;
  }
  template <typename Visit>
  void for_each(Visit visit) const {
    for (int e = 0; e < n * c * h * w; ++e) {
      visit(e / w / h / c, e / w / h % c, e / w % h, e % w);
    }
  }
};

constexpr cudnnStatus_t done = CUDNN_STATUS_SUCCESS;

template <typename T>
cudnnStatus_t create(T** made) {
  *made = new T;
  return done;
}

template <typename T>
cudnnStatus_t destroy(T* made) {
  delete made;
  return done;
}

cudnnStatus_t set(Shape& shape, cudnnDataType_t type, const Shape& value) {
  shape = value;
  return type == CUDNN_DATA_FLOAT ? done : CUDNN_STATUS_NOT_SUPPORTED;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
struct cudnnContext {
  cudaStream_t stream = nullptr;

  [[nodiscard]] cudnnStatus_t enqueue(std::function<void()> command) const {
    return stand_in::gpu().enqueue(stream, std::move(command)) == CUDA_SUCCESS
               ? done
               : CUDNN_STATUS_EXECUTION_FAILED;
  }
};
struct cudnnTensorStruct : Shape {};
struct cudnnFilterStruct : Shape {};
struct cudnnConvolutionStruct {
  std::array<int, 2> pad{}, stride{}, dilation{};
  int groups = 1;
};

struct cudnnActivationStruct {
  cudnnActivationMode_t mode = CUDNN_ACTIVATION_IDENTITY;
  float top = 0;
};

// clang-format off
cudnnStatus_t cudnnCreateActivationDescriptor(cudnnActivationDescriptor_t* made) { return create(made); }
cudnnStatus_t cudnnDestroyActivationDescriptor(cudnnActivationDescriptor_t made) { return destroy(made); }
cudnnStatus_t cudnnCreate(cudnnHandle_t* made) { return create(made); }
cudnnStatus_t cudnnDestroy(cudnnHandle_t made) { return destroy(made); }
cudnnStatus_t cudnnCreateTensorDescriptor(cudnnTensorDescriptor_t* made) { return create(made); }
cudnnStatus_t cudnnDestroyTensorDescriptor(cudnnTensorDescriptor_t made) { return destroy(made); }
cudnnStatus_t cudnnCreateFilterDescriptor(cudnnFilterDescriptor_t* made) { return create(made); }
cudnnStatus_t cudnnDestroyFilterDescriptor(cudnnFilterDescriptor_t made) { return destroy(made); }
cudnnStatus_t cudnnCreateConvolutionDescriptor(cudnnConvolutionDescriptor_t* made) { return create(made); }
cudnnStatus_t cudnnDestroyConvolutionDescriptor(cudnnConvolutionDescriptor_t made) { return destroy(made); }
// clang-format on

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return done;
}

cudnnStatus_t cudnnSetTensor4dDescriptor(cudnnTensorDescriptor_t tensor, cudnnTensorFormat_t format,
                                         cudnnDataType_t type, int n, int c, int h, int w) {
  return set(*tensor, type, {format, n, c, h, w});
}

cudnnStatus_t cudnnSetFilter4dDescriptor(cudnnFilterDescriptor_t filter, cudnnDataType_t type,
                                         cudnnTensorFormat_t format, int k, int c, int h, int w) {
  return set(*filter, type, {format, k, c, h, w});
}

cudnnStatus_t cudnnSetConvolution2dDescriptor(cudnnConvolutionDescriptor_t window, int pad_h, int pad_w,
                                              int stride_h, int stride_w, int dilation_h, int dilation_w,
                                              cudnnConvolutionMode_t mode, cudnnDataType_t /*type*/) {
  *window = {{pad_h, pad_w}, {stride_h, stride_w}, {dilation_h, dilation_w}};
  return mode == CUDNN_CROSS_CORRELATION ? done : CUDNN_STATUS_NOT_SUPPORTED;
}

cudnnStatus_t cudnnSetConvolutionGroupCount(cudnnConvolutionDescriptor_t window, int groups) {
  window->groups = groups;
  return done;
}

cudnnStatus_t cudnnSetConvolutionMathType(cudnnConvolutionDescriptor_t /*window*/, cudnnMathType_t math) {
  return math == CUDNN_FMA_MATH ? done : CUDNN_STATUS_NOT_SUPPORTED;
}

cudnnStatus_t cudnnTransformTensor(cudnnHandle_t handle, const void* /*alpha*/, cudnnTensorDescriptor_t from,
                                   const void* x, const void* /*beta*/, cudnnTensorDescriptor_t to, void* y) {
  return handle->enqueue([x, y, a = *from, b = *to] {
    a.for_each(
        [&](auto... i) { static_cast<float*>(y)[b.at(i...)] = static_cast<const float*>(x)[a.at(i...)]; });
  });
}

cudnnStatus_t cudnnSetActivationDescriptor(cudnnActivationDescriptor_t activation, cudnnActivationMode_t mode,
                                           cudnnNanPropagation_t /*nans*/, double top) {
  *activation = {mode, static_cast<float>(top)};
  return done;
}

cudnnStatus_t cudnnActivationForward(cudnnHandle_t handle, cudnnActivationDescriptor_t activation,
                                     const void* /*alpha*/, cudnnTensorDescriptor_t from, const void* x,
                                     const void* /*beta*/, cudnnTensorDescriptor_t /*to*/, void* y) {
  return handle->enqueue([x, y, a = *from, how = *activation] {
    a.for_each([&](auto... i) {
      const float value = static_cast<const float*>(x)[a.at(i...)];
      static_cast<float*>(y)[a.at(i...)] = how.mode == CUDNN_ACTIVATION_RELU ? std::max(value, 0.0F)
                                           : how.mode == CUDNN_ACTIVATION_CLIPPED_RELU
                                               ? std::clamp(value, 0.0F, how.top)
                                           : how.mode == CUDNN_ACTIVATION_TANH    ? std::tanh(value)
                                           : how.mode == CUDNN_ACTIVATION_SIGMOID ? 1 / (1 + std::exp(-value))
                                                                                  : NAN;
    });
  });
}

cudnnStatus_t cudnnAddTensor(cudnnHandle_t handle, const void* /*alpha*/, cudnnTensorDescriptor_t from,
                             const void* x, const void* /*beta*/, cudnnTensorDescriptor_t to, void* y) {
  return handle->enqueue([x, y, a = *from, b = *to] {
    b.for_each([&](int n, int c, int h, int w) {
      static_cast<float*>(y)[b.at(n, c, h, w)] +=
          static_cast<const float*>(x)[a.at(n % a.n, c, h % a.h, w % a.w)];
    });
  });
}

cudnnStatus_t cudnnFindConvolutionForwardAlgorithm(cudnnHandle_t /*handle*/, cudnnTensorDescriptor_t /*x*/,
                                                   cudnnFilterDescriptor_t w,
                                                   cudnnConvolutionDescriptor_t /*window*/,
                                                   cudnnTensorDescriptor_t /*y*/, int /*wanted*/, int* count,
                                                   cudnnConvolutionFwdAlgoPerf_t* found) {
  found[0] = {.algo = CUDNN_CONVOLUTION_FWD_ALGO_WINOGRAD,
              .status = w->h > 1 ? done : CUDNN_STATUS_NOT_SUPPORTED};
  found[1] = {.algo = CUDNN_CONVOLUTION_FWD_ALGO_GEMM, .status = done, .memory = 4096};
  found[2] = {.algo = CUDNN_CONVOLUTION_FWD_ALGO_FFT, .status = CUDNN_STATUS_NOT_SUPPORTED};
  *count = 3;
  return done;
}

cudnnStatus_t cudnnConvolutionForward(cudnnHandle_t handle, const void* /*alpha*/,
                                      cudnnTensorDescriptor_t input, const void* x,
                                      cudnnFilterDescriptor_t filter, const void* w,
                                      cudnnConvolutionDescriptor_t window,
                                      cudnnConvolutionFwdAlgo_t algorithm, void* /*workspace*/,
                                      size_t workspace_bytes, const void* /*beta*/,
                                      cudnnTensorDescriptor_t output, void* y) {
  if (algorithm != CUDNN_CONVOLUTION_FWD_ALGO_GEMM || workspace_bytes < 4096) {
    return algorithm == CUDNN_CONVOLUTION_FWD_ALGO_WINOGRAD ? done : CUDNN_STATUS_BAD_PARAM;
  }
  return handle->enqueue([x, w, y, in = *input, f = *filter, out = *output, c = *window] {
    out.for_each([&](int n, int k, int p, int q) {
      float sum = 0;
      Shape{f.format, 1, f.c, f.h, f.w}.for_each([&](int, int channel, int r, int s) {
        const int row = p * c.stride[0] + r * c.dilation[0] - c.pad[0];
        const int column = q * c.stride[1] + s * c.dilation[1] - c.pad[1];
        if (row >= 0 && row < in.h && column >= 0 && column < in.w) {
          sum += static_cast<const float*>(x)[in.at(n, k / (f.n / c.groups) * f.c + channel, row, column)] *
                 static_cast<const float*>(w)[f.at(k, channel, r, s)];
        }
      });
      static_cast<float*>(y)[out.at(n, k, p, q)] = sum;
    });
  });
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
