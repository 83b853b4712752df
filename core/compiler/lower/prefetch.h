// Gives each tile the memory that it fetches while it runs: its own operand a few steps ahead, a share of
// the next outer tile's operand, a share of the next block to be packed, and its own output.
//
//   tile(m:6, n:16, k:64)               tile(m:6, n:16, k:64)
//     for k in range(64):        →        prefetch 512 B of A    // ahead
//       acc += A[m,k] * B[k,n]            for k in range(64):
//                                           prefetch B[k,n]      // 8 steps ahead
//                                           acc += A[m,k] * B[k,n]
#pragma once

#include "core/compiler/lower/lowering.h"

namespace ridgeline::lower {

void prefetch(Lowering& lowering);

} // namespace ridgeline::lower
