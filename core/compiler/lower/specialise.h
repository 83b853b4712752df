// A register tile needs constant sides, so each size that the tiles at an edge can have gets code of its own.
//
//   tile(m:6, n:n_length)     →     if n_length == 16:
//                                     tile(m:6, n:16)
//                                   else:
//                                     tile(m:6, n:4)
//
// Columns that take many lengths get code for each count of vectors, and the last vector a mask that is made
// as the kernel runs.
#pragma once

#include "core/compiler/ir/ir.h"

namespace ridgeline::lower {

void specialise(ir::Module& module);

} // namespace ridgeline::lower
