// Software pipelining: the next step's tiles travel to registers while this step's are used.
//
//   for step in range(8):                  next0 = fetch(in_A[m,k], 0)
//     tile0_A = fetch(in_A[m,k], step)     for step in range(8):
//     barrier                                tile0_A = next0
//     …                                      if step + 1 < 8:
//                                              ahead = step + 1
//                                              next0 = fetch(in_A[m,k], ahead)
//                                            barrier
//                                            …
#pragma once

#include "core/compiler/lower/gpu/stage.h"

namespace ridgeline::lower::gpu {

void prefetch_tiles(ir::Module& module, ir::Stage& stage, const Tiling& tiling);

} // namespace ridgeline::lower::gpu
