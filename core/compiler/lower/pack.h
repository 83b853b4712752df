// Gives an operand a packed copy, in which each tile's elements are adjacent, and has the tiles read that.
//
//   for k_block in range(2):               for k_block in range(2):
//     for m_tile in range(8):                for n_tile in range(4):
//       for n_tile in range(4):       →        B_packed = pack(B, n:16, k:64)
//         acc += A[m,k] * B[k,n]             for m_tile in range(8):
//                                              for n_tile in range(4):
//                                                acc += A[m,k] * B_packed[k,n]
//
// With `fused`, the first row of tiles stores what it loads instead. With `once`, a constant is packed whole
// by a function of its own, when the kernel is created.
#pragma once

#include "core/compiler/lower/lowering.h"

namespace ridgeline::lower {

void pack(Lowering& lowering);

} // namespace ridgeline::lower
