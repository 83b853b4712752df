// The OpenCL 1.2 functions in use, bound at run time, and owners for their handles.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string>
#include <type_traits>

namespace ridgeline::opencl {

// clang-format off
#define RIDGELINE_OPENCL_FUNCTIONS(X)                                                                        \
  X(clGetPlatformIDs) X(clGetPlatformInfo) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clCreateContext)           \
  X(clReleaseContext) X(clCreateCommandQueue) X(clReleaseCommandQueue) X(clFlush) X(clFinish)                \
  X(clCreateBuffer) X(clCreateSubBuffer) X(clReleaseMemObject) X(clEnqueueReadBuffer)                        \
  X(clEnqueueWriteBuffer) X(clEnqueueCopyBuffer) X(clEnqueueFillBuffer) X(clEnqueueMapBuffer)                \
  X(clEnqueueUnmapMemObject) X(clCreateProgramWithSource) X(clCreateProgramWithBinary) X(clBuildProgram)     \
  X(clGetProgramInfo) X(clGetProgramBuildInfo) X(clReleaseProgram) X(clCreateKernel) X(clGetKernelInfo)      \
  X(clGetKernelArgInfo) X(clGetKernelWorkGroupInfo) X(clSetKernelArg) X(clReleaseKernel)                     \
  X(clEnqueueNDRangeKernel) X(clGetEventInfo) X(clGetEventProfilingInfo) X(clWaitForEvents) X(clReleaseEvent)
// clang-format on

struct Api {
#define X(name) decltype(&::name) name = nullptr; // NOLINT(bugprone-macro-parentheses)
  RIDGELINE_OPENCL_FUNCTIONS(X)
#undef X
};

// Throws gpu::Unavailable.
[[nodiscard]] const Api& api();
// Throws OverLimit for a code that means so, and WorkError for any other but success.
void check(cl_int code, const char* doing);

struct Release {
  void operator()(cl_context handle) const { api().clReleaseContext(handle); }
  void operator()(cl_command_queue handle) const { api().clReleaseCommandQueue(handle); }
  void operator()(cl_mem handle) const { api().clReleaseMemObject(handle); }
  void operator()(cl_program handle) const { api().clReleaseProgram(handle); }
  void operator()(cl_kernel handle) const { api().clReleaseKernel(handle); }
  void operator()(cl_event handle) const { api().clReleaseEvent(handle); }
};

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

// Calls a function that gives a handle, and takes its error code last.
template <typename Function, typename... Arguments>
[[nodiscard]] auto create(const char* doing, Function function, Arguments... arguments) {
  cl_int code = CL_SUCCESS;
  Owned<decltype(function(arguments..., &code))> handle(function(arguments..., &code));
  check(code, doing);
  return handle;
}

// Calls one of the clGet...Info functions. What the platform does not know is zero or empty.
template <typename T, typename Function, typename... Arguments>
[[nodiscard]] T query(Function function, Arguments... arguments) {
  T value{};
  if constexpr (requires { value.resize(0); }) {
    std::size_t bytes = 0;
    if (function(arguments..., 0, nullptr, &bytes) == CL_SUCCESS && bytes > 0) {
      value.resize(bytes / sizeof value[0]);
      function(arguments..., bytes, value.data(), nullptr);
    }
    if constexpr (std::is_same_v<T, std::string>) {
      value.resize(std::min(value.find('\0'), value.size()));
    }
  } else {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): some of the answers are handles.
    function(arguments..., sizeof(T), static_cast<void*>(&value), nullptr);
  }
  return value;
}

} // namespace ridgeline::opencl
