// The caller's constants may be gone once the kernel is created, so a call reads a copy of each.
//
//   // Stage Y                        // A copy, when the kernel is created
//   acc += X[m,k] * W[n,k]     →      W_kept = copy(W)
//                                     // Stage Y
//                                     acc += X[m,k] * W_kept[n,k]
#pragma once

#include "core/compiler/ir/ir.h"

namespace ridgeline::lower {

void keep_constants(ir::Module& module);

} // namespace ridgeline::lower
