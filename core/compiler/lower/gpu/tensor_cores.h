// Joins the tiles of a warp's threads into one, which tensor cores fill a fragment of terms at a time.
//
//   thread_m = thread/8 …                  warp = thread/32 …
//   acc = tile(m:8, n:4) of 0              acc = warp_tile(m:32, n:32) of 0
//   …                                      …
//     for k in range(32):                    for k in range(2):
//       acc += tile0_A[k] * tile1_B[k]         acc += tile0_A[16*k] * tile1_B[16*k]
//   out_C[m,n] = acc                       acc = through(patches, acc)
//                                          out_C[m,n] = acc
#pragma once

#include "core/compiler/lower/gpu/stage.h"

namespace ridgeline::lower::gpu {

void use_tensor_cores(ir::Module& module, ir::Stage& stage, const Tiling& tiling);

} // namespace ridgeline::lower::gpu
