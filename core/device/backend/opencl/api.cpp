#include "core/device/backend/opencl/api.h"

#include "core/device/backend/gpu/context.h"
#include "core/device/backend/gpu/shared_library.h"

#include <fmt/core.h>

namespace ridgeline::opencl {
namespace {

Api bind_api() {
  const gpu::SharedLibrary library({"libOpenCL.so.1", "libOpenCL.so"});
  if (!library) {
    throw gpu::Unavailable("OpenCL's loader, libOpenCL.so.1, is not installed.",
                           "Install ocl-icd-libopencl1 and your GPU's OpenCL driver, or pocl-opencl-icd to "
                           "run OpenCL on the CPU.");
  }
  Api bound;
#define X(name) library.bind(bound.name, #name);
  RIDGELINE_OPENCL_FUNCTIONS(X)
#undef X
  return bound;
}

const char* meaning(cl_int code) {
  switch (code) {
  case CL_DEVICE_NOT_AVAILABLE:
    return "the device is not available";
  case CL_MEM_OBJECT_ALLOCATION_FAILURE:
  case CL_INVALID_BUFFER_SIZE:
    return "the device has too little memory";
  case CL_OUT_OF_RESOURCES:
    return "the device is out of resources, as it is after an access out of bounds";
  case CL_OUT_OF_HOST_MEMORY:
    return "the host is out of memory";
  case CL_INVALID_WORK_GROUP_SIZE:
  case CL_INVALID_WORK_ITEM_SIZE:
    return "the kernel cannot run with this block size";
  case CL_INVALID_GLOBAL_WORK_SIZE:
    return "the grid is too large";
  case CL_INVALID_ARG_INDEX:
  case CL_INVALID_ARG_SIZE:
  case CL_INVALID_ARG_VALUE:
  case CL_INVALID_KERNEL_ARGS:
    return "the arguments do not match the kernel's parameters";
  case CL_INVALID_COMMAND_QUEUE:
  case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
    return "the kernel faulted on the device";
  default:
    return "it failed";
  }
}

} // namespace

const Api& api() {
  static const Api bound = bind_api();
  return bound;
}

void check(cl_int code, const char* doing) {
  if (code == CL_SUCCESS) {
    return;
  }
  const std::string message = fmt::format("{}: {} (OpenCL error {})", doing, meaning(code), code);
  if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_INVALID_BUFFER_SIZE ||
      code == CL_INVALID_WORK_GROUP_SIZE || code == CL_INVALID_WORK_ITEM_SIZE ||
      code == CL_INVALID_GLOBAL_WORK_SIZE) {
    throw OverLimit(message);
  }
  throw WorkError(message);
}

} // namespace ridgeline::opencl
