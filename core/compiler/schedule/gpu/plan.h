// The kernels that one config stands for, in the order that they run. It is all that the lowering needs.
#pragma once

#include "core/compiler/schedule/gpu/nest_space.h"

namespace ridgeline::schedule::gpu {

struct GpuKernel {
  std::string name; // An identifier, unique in its plan.
  Nest nest;
  // Where `split` is over 1, the nest writes one whole output for each piece, one after another.
  Tiling tiling;
  Membership membership; // The members of a group become one kernel.
};

struct GpuPlan {
  Target target;
  std::vector<Buffer> buffers;     // The arguments first.
  std::vector<tensor::Size> sizes; // If there are any, the last argument has their values.
  std::vector<GpuKernel> kernels;
};

// Adds the nest's kernel, with those that pack its operands and combine its pieces.
void add_kernels(GpuPlan& plan, const NestSpace& space, const Tiling& tiling);

} // namespace ridgeline::schedule::gpu
