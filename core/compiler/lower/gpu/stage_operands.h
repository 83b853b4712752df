// Has the block copy each operand that its threads have in common into shared memory, one step at a time.
//
//   for step in range(8):                  for step in range(8):
//     for k in range(8):                     tile0_A = fetch(in_A[m,k], step)
//       if 8*step + k < 60:                  tile1_B = fetch(in_B[k,n], step)
//         acc += in_A[m,k] * in_B[k,n]       barrier
//                                            for k in range(8):
//                                              acc += tile0_A[k] * tile1_B[k]
//                                            barrier
//
// The test of the term goes where the zeros past the end of the reduction make it needless.
#pragma once

#include "core/compiler/lower/gpu/stage.h"

namespace ridgeline::lower::gpu {

void stage_operands(ir::Module& module, ir::Stage& stage, const Tiling& tiling);

} // namespace ridgeline::lower::gpu
