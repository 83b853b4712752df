// Gives each temporary one of the unit's scratch buffers, as its `argument`, and each shared buffer its
// offset. Temporaries that are never live together share a scratch buffer, and the stages of one kernel use
// the same shared memory for their tiles.
//
//   T = f(X); U = g(T); V = h(U); Y = k(V)      T and V are argument 2, and U is argument 3
#pragma once

#include "core/compiler/ir/ir.h"

namespace ridgeline::lower::gpu {

void allocate(ir::Module& module);

} // namespace ridgeline::lower::gpu
