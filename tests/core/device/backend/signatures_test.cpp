// Compares what Ridgeline declares of NVIDIA's libraries with their own headers.
#include "core/device/backend/cuda/signatures.h"
#include "core/runtime/network/nvidia.h"

#include <gtest/gtest.h>

#include <type_traits>

#if __has_include(<cuda.h>)
#include <cuda.h>
#include <nvrtc.h>
#endif
#if __has_include(<cublas_v2.h>)
#include <cublas_v2.h>

// The header adds an overload in C++. This picks the one that the library has.
namespace ridgeline::cuda {
auto pick_exported(cublasStatus_t (*function)(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int,
                                              int, const void*, const void*, cudaDataType, int, long long,
                                              const void*, cudaDataType, int, long long, const void*, void*,
                                              cudaDataType, int, long long, int, cublasComputeType_t,
                                              cublasGemmAlgo_t))
    -> std::remove_pointer_t<decltype(function)>&;
// NOLINTNEXTLINE(readability-identifier-naming)
std::remove_reference_t<decltype(pick_exported(::cublasGemmStridedBatchedEx))> cublasGemmStridedBatchedEx;
} // namespace ridgeline::cuda
#endif
#if __has_include(<cudnn.h>)
#include <cudnn.h>
#endif
#if __has_include(<nvml.h>)
#include <nvml.h>
#endif

namespace ridgeline::cuda {
namespace {

// Whether two types are passed alike, and so is what they point to.
template <typename Ours, typename Theirs>
constexpr bool alike() {
  if constexpr (std::is_pointer_v<Ours> != std::is_pointer_v<Theirs>) {
    return false;
  } else if constexpr (!std::is_pointer_v<Ours>) {
    return sizeof(Ours) == sizeof(Theirs) &&
           std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
  } else if constexpr (std::is_void_v<std::remove_pointer_t<Ours>>) {
    // A handle points to a struct, and never to another pointer.
    return std::is_void_v<std::remove_pointer_t<Theirs>> || std::is_class_v<std::remove_pointer_t<Theirs>>;
  } else {
    return alike<std::remove_cv_t<std::remove_pointer_t<Ours>>,
                 std::remove_cv_t<std::remove_pointer_t<Theirs>>>();
  }
}

template <typename Ours>
struct Declared;

template <typename... Ours>
struct Declared<int(Ours...)> {
  template <typename Result, typename... Theirs>
  static constexpr bool matches(Result (* /*theirs*/)(Theirs...)) {
    if constexpr (sizeof...(Ours) == sizeof...(Theirs)) {
      return alike<int, Result>() && (alike<Ours, Theirs>() && ...);
    }
    return false;
  }
};

// `name` has been through the header's macros here, so an old name of a function with a new version shows.
// One is old on purpose: drivers before 12.8 lack its successor, which takes the same parameters.
#define QUOTED(name) #name
#define FUNCTION(name, ...)                                                                                  \
  EXPECT_TRUE(Declared<int(__VA_ARGS__)>::matches(decltype (&name)())) << #name;                             \
  EXPECT_TRUE(std::string(QUOTED(name)) == #name || std::string(#name) == "cuEventElapsedTime") << #name;
#define CONSTANT(ours, theirs, value) EXPECT_EQ(static_cast<long long>(theirs), value) << #theirs;

TEST(Signatures, TheComparisonCanFail) {
  using Declaration = Declared<int(Handle, std::size_t*)>;
  EXPECT_TRUE(Declaration::matches(static_cast<int (*)(rl_cudnn_trial*, long*)>(nullptr)));
  EXPECT_FALSE(Declaration::matches(static_cast<int (*)(rl_cudnn_trial*, int*)>(nullptr)));
  EXPECT_FALSE(Declaration::matches(static_cast<int (*)(rl_cudnn_trial**, long*)>(nullptr)));
  EXPECT_FALSE(Declaration::matches(static_cast<int (*)(rl_cudnn_trial*)>(nullptr)));
}

TEST(Signatures, AreThoseOfTheDriverAndNvrtc) {
#if __has_include(<cuda.h>)
  RIDGELINE_DRIVER_FUNCTIONS(FUNCTION)
  RIDGELINE_DRIVER_CONSTANTS(CONSTANT)
  RIDGELINE_NVRTC_FUNCTIONS(FUNCTION)
#else
  GTEST_SKIP() << "the CUDA Toolkit is not installed";
#endif
}

TEST(Signatures, AreThoseOfCublas) {
#if __has_include(<cublas_v2.h>)
  RL_CUBLAS_FUNCTIONS(FUNCTION)
  RL_CUBLAS_CONSTANTS(CONSTANT)
#else
  GTEST_SKIP() << "cuBLAS is not installed";
#endif
}

TEST(Signatures, AreThoseOfCudnn) {
#if __has_include(<cudnn.h>)
  RL_CUDNN_FUNCTIONS(FUNCTION)
  RL_CUDNN_CONSTANTS(CONSTANT)
  EXPECT_EQ(offsetof(rl_cudnn_trial, status), offsetof(cudnnConvolutionFwdAlgoPerf_t, status));
  EXPECT_EQ(offsetof(rl_cudnn_trial, workspace_bytes), offsetof(cudnnConvolutionFwdAlgoPerf_t, memory));
  EXPECT_EQ(offsetof(rl_cudnn_trial, math), offsetof(cudnnConvolutionFwdAlgoPerf_t, mathType));
#else
  GTEST_SKIP() << "cuDNN is not installed";
#endif
}

TEST(Signatures, AreThoseOfNvml) {
#if __has_include(<nvml.h>)
  RIDGELINE_NVML_FUNCTIONS(FUNCTION)
  RIDGELINE_NVML_CONSTANTS(CONSTANT)
  EXPECT_EQ(offsetof(FieldValue, type), offsetof(nvmlFieldValue_t, valueType));
  EXPECT_EQ(offsetof(FieldValue, result), offsetof(nvmlFieldValue_t, nvmlReturn));
  EXPECT_EQ(offsetof(FieldValue, value), offsetof(nvmlFieldValue_t, value));
#else
  GTEST_SKIP() << "nvml.h is not installed";
#endif
}

} // namespace
} // namespace ridgeline::cuda
