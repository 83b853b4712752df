// Prints one kernel of a plan, in the writer's language.
#pragma once

#include "core/compiler/codegen/c/frame.h"

namespace ridgeline::codegen::gpu {

[[nodiscard]] Launch write_kernel(Writer& out, const schedule::gpu::GpuPlan& plan,
                                  const schedule::gpu::GpuKernel& kernel, const Gpu& gpu);

} // namespace ridgeline::codegen::gpu
