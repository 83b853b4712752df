// An open OpenCL device, and the programs that are built for it.
#pragma once

#include "core/device/backend/gpu/context.h"
#include "core/device/backend/opencl/api.h"

namespace ridgeline::opencl {

struct Session {
  explicit Session(int index);

  cl_device_id device = nullptr;
  gpu::GpuInfo gpu_info;
  bool is_pocl = false; // On the CPU.
  bool is_nvidia = false;
  Owned<cl_context> context;
  Owned<cl_command_queue> queue; // In order, with profiling.
};

// From `code` if there is any, else from the source. Throws gpu::BuildError.
[[nodiscard]] Owned<cl_program> build_program(const Session& session, const Unit& unit,
                                              const std::string& code);
// Of the unit's built program. It also checks each launch against its function's parameters.
[[nodiscard]] gpu::Binary binary_of(const Session& session, cl_program program, const Unit& unit);

// A launch with its operands set.
class BoundLaunch {
public:
  BoundLaunch(cl_program program, const Launch& launch, std::span<const cl_mem> buffers);
  [[nodiscard]] Owned<cl_event> enqueue(cl_command_queue queue) const;

private:
  Owned<cl_kernel> kernel_;
  std::array<std::size_t, 3> global_{};
  std::array<std::size_t, 3> local_{};
  mutable bool has_launched_ = false;
};

} // namespace ridgeline::opencl
