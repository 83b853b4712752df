// Makes a function for each kernel, in which every operand comes straight from its own buffer.
//
//   C[m,n] += A[m,k] * B[k,n]      block for tile in range(4):
//                                    thread for thread in range(64):
//                                      block_m = tile/2 …
//                                      acc = tile(m:4, n:4) of 0
//                                      for step in range(8):
//                                        for k in range(8):
//                                          acc += in_A[m,k] * in_B[k,n]
//                                      out_C[m,n] = acc
//
// The stages of a fusion group share a function. There a block takes some rows through all the tiles of each
// stage in turn, with a barrier between stages.
#pragma once

#include "core/compiler/lower/gpu/lower.h"

namespace ridgeline::lower::gpu {

[[nodiscard]] ir::Module build_loops(const GpuPlan& plan);

} // namespace ridgeline::lower::gpu
