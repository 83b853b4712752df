// The first pass: each step of the plan becomes a function, with loops over its threads' parts, its batch,
// its cache blocks and its register tiles. The stages of a fusion group go inside one more loop, over blocks
// of rows. For C[m,n] += A[m,k] * B[k,n]:
//
//   for n_block in range(2):       // nc
//     for k_block in range(2):     // kc
//       for m_tile in range(8):    // mr
//         for n_tile in range(4):  // nv
//           tile(m:6, n:16, k:64)
#pragma once

#include "core/compiler/lower/lowering.h"

namespace ridgeline::lower {

void tile(Lowering& lowering);

// The loops of one copy.
void write_copy(ir::Module& module, ir::Builder& out, const ir::Copy& copy, std::int64_t parts);

} // namespace ridgeline::lower
