// Keeps two copies of each shared tile. The next step's barrier then comes before a copy is written again, so
// a step needs only one.
//
//   for step in range(8):                  for step in range(8):
//     tile0_A = next0                        buffer = step%2
//     barrier                                tile0_A[buffer] = next0
//     acc += tile0_A[k] …                    barrier
//     barrier                                acc += tile0_A[buffer][k] …
#pragma once

#include "core/compiler/lower/gpu/stage.h"

namespace ridgeline::lower::gpu {

void double_buffer(ir::Module& module, ir::Stage& stage, const Tiling& tiling);

} // namespace ridgeline::lower::gpu
